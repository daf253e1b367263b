#!/usr/bin/env bats
# JavaScript frames of the oldest and the newest node, against its own account of them.
load ../common
load ../capture/recorder
load node

VERSIONS=(20 26)

@test "methods, generators, modules, evaluated code and workers have the frames of Error.stack" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		kinds_hold
	done
}

@test "baseline, optimised and inlined functions have the frames of Error.stack" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		tiers_hold "$version"
	done
}

@test "a script does not get the lines of one that was freed" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		reuse_holds 5
	done
}

@test "a node that is already running gives its frames" {
	use_node 26
	mkfifo go
	exec 5<>go
	start "$NODE" "$SCRIPT" paused 100 <&5
	local program=$!
	wait_until test -e ready
	start iotrace -k -e trace=access -o t.json -p "$program" 2>err
	wait_until grep -qi attached err
	echo >&5
	wait $!
	accounts_hold 200
}

@test "an asynchronous call says that it ran on the thread pool" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		pool_is_named
	done
}

@test "the site is the caller of a package, with native frames on both sides" {
	use_node 26
	mkdir -p node_modules/store
	echo 'exports.save = function save() { require("fs").writeFileSync("data", "x"); };' >node_modules/store/index.js
	printf '%s\n' 'function main() {' '  require("store").save();' '}' 'main();' >app.js
	iotrace -k -P data -e trace=write -o t.json "$NODE" app.js
	same "$(calls t.json 'map([.site.func, .site.file, .site.line])')" "[[\"main\",\"$PWD/app.js\",2]]"
	contains "$(calls t.json 'last.via')" save
	same "$(calls t.json 'last.stack | [first.lang, last.lang]')" '[null,null]'
}

@test "two lines with one native stack stay apart, mostly without a stop" {
	cat >app.js <<-'END'
		const fs = require('fs');
		const fd = fs.openSync('data', 'w');
		function log(text) { fs.writeSync(fd, text); }
		for (let i = 0; i < 3000; i++) {
			log('a');
			log('bb');
		}
	END
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		iotrace --fast --stats -P data -e trace=write -k -o t.iot "$NODE" app.js 2>stats
		# shellcheck disable=SC2016 # jq's variable
		same "$(iotrace replay --format json t.iot | jq -nc 'reduce (inputs | select(.type == "call")) as $call ({};
			.[$call | [.ret, (.stack[] | select(.file // "" | endswith("/app.js")).line)] | join(" ")] += 1)')" \
			'{"1 3 5":3000,"2 3 6":3000}'
		at_least 90
	done
}

@test "an unknown version gives native frames and one note" {
	cat >v8.c <<-'END'
		#include <unistd.h>
		int v8dbg_type_Script__SCRIPT_TYPE = 1, _ZN2v88internal7Version6major_E = 99;
		int _ZN2v88internal7Version6minor_E = 9;
		int main(void) { return !(unlink("/one") + unlink("/two")); }
	END
	gcc -rdynamic -o future v8.c
	iotrace -k -e trace=unlink -o t.json ./future 2>err
	same "$(calls t.json 'map(.site.func)')" '["main","main"]'
	same "$(grep -c 'V8 99.9 that is not known' err) $(wc -l <err)" '1 1'
}
