#!/usr/bin/env bats
load ../common

# snapshot DIRECTORY: each path, and for all but directories what shows any change to it.
snapshot() {
	find "$PWD/$1" -mindepth 1 \( -type d -printf '%p\t\n' \) -o -printf '%p\t%i %C@\n' | LC_ALL=C sort
}

listed() { iotrace report --files="$1" t.bin | { grep "^$PWD/$2/" || true; } | LC_ALL=C sort; }

# equals_comparison DIRECTORY COMMAND...: the lists are those of the tree before and after.
equals_comparison() {
	snapshot "$1" >before
	iotrace -f -o t.bin "${@:2}"
	snapshot "$1" >after
	same "$(listed created "$1")" "$(LC_ALL=C join -t $'\t' -v 2 before after | cut -f 1)"
	same "$(listed removed "$1")" "$(LC_ALL=C join -t $'\t' -v 1 before after | cut -f 1)"
	same "$(listed changed "$1")" "$(LC_ALL=C join -t $'\t' before after | awk -F '\t' '$2 != $3 { print $1 }')"
}

@test "make install equals a comparison of the tree, the first time and again" {
	need make
	mkdir -p root/share
	touch tool manual root/share/{old,kept}
	cat >Makefile <<-'END'
		install: ; install -D tool root/bin/tool && install -m 644 manual root/share/ && \
		ln -sf tool root/bin/alias && rm -f root/share/old && echo 1 >root/v.tmp && mv root/v.tmp root/version
	END
	equals_comparison root make install
	same "$(listed created root | wc -l)" 5
	equals_comparison root make install
	same "$(listed changed root | wc -l)" 4
}

@test "npm install of a local package equals a comparison of the tree" {
	need npm
	mkdir -p package/lib app
	echo '{"name":"small","version":"1.0.0","bin":{"small":"lib/a.js"}}' >package/package.json
	echo '#!/usr/bin/env node' >package/lib/a.js
	echo '{}' >app/package.json
	tar czf small.tgz package
	equals_comparison app npm install --prefix app --cache cache --offline --no-audit --no-fund --no-update-notifier "$PWD/small.tgz"
	contains "$(listed created app)" node_modules/small/lib/a.js
}

@test "renames are followed, also of directories, and temporary files are only counted" {
	mkdir -p d/old
	touch d/old/file d/target
	equals_comparison d /usr/bin/python3 -c '
import os
os.chdir("d")
open("old/file").read()
os.rename("old", "new")
os.mkdir("stage")
open("stage/made", "w").close()
os.rename("stage", "final")
open("scratch", "w").close()
os.rename("scratch", "target")'
	same "$(listed changed d)" "$PWD/d/target"
	same "$(iotrace report --files --json t.bin | jq .temporary_files)" 2
}

@test "the files read by gcc -c include all that gcc -M names, the compiler and its loader" {
	need gcc
	printf '#include <stdio.h>\n#include <sys/socket.h>\n#include "own.h"\n' >main.c
	touch own.h
	iotrace report --files=read -- gcc -c main.c >inputs
	gcc -M main.c | tr ' ' '\n' | grep '\.[ch]$' | xargs realpath >wanted
	realpath "$(gcc -print-prog-name=cc1)" "$(ldd /bin/sh | awk '/ld-/ { print $1 }')" >>wanted
	same "$(grep -vxFf inputs wanted)" ""
}

@test "the files read include a link to a header, and an empty one that is only opened" {
	need clang
	printf '#include "link.h"\n#include "empty.h"\n' >main.c
	echo 'int x;' >real.h
	touch empty.h unused.h
	ln -s real.h link.h
	ln -s unused.h unused-link.h
	iotrace -f -o t.bin sh -c 'test -e unused-link.h; clang -fsyntax-only main.c'
	same "$(iotrace report --files=read t.bin | sed -n "s|^$PWD/||p" | xargs)" "empty.h link.h main.c real.h"
}

@test "the list suits tar -T whatever the names, and holds none of the command's output" {
	mkdir d
	echo one >d/$'new\nline' && echo two >'d/back\slash' && echo three >d/unread
	iotrace report -o t.bin --files=read -- sh -c 'cat d/[nb]*' | grep -v '^/[lue]' >list
	tar cf inputs.tar -T <(grep "^$PWD" list)
	same "$(tar xOf inputs.tar)" $'two\none'
	same "$(grep -cv '^/' list)" 0
	same "$(iotrace report --files=read -0 t.bin | grep -z "^$PWD" | xargs -0 cat)" $'two\none'
}

@test "JSON has five booleans, and a name that turns up is not missing" {
	iotrace report --files -o report.json -- sh -c 'test -e absent; test -e later; echo x >later'
	same "$(jq -c --arg d "$PWD/" '.files[] | select(.path | startswith($d)) | [.read, .created, .changed, .removed, .missing]' report.json)" \
		$'[false,false,false,false,true]\n[false,true,false,false,false]'
}

@test "a terminal gets a folded tree" {
	need script
	iotrace -f -o t.bin sh -c 'mkdir -p out/many out/few; cd out; seq -f many/%g 200 | xargs touch few/one'
	run script -qec 'iotrace report --color never --files=created t.bin' /dev/null
	contains "$output" "created: 204"
	contains "$output" "    many/ (200 paths)"
	contains "$output" "      one"
}

@test "a filtered trace says that its list may be incomplete; bad usage is refused" {
	iotrace -e trace=openat -o t.bin true
	contains "$(iotrace report --files t.bin 2>&1)" "may be incomplete"
	run iotrace report --files=written t.bin
	same "$status" 2
	run iotrace report -0 t.bin
	same "$status" 2
}
