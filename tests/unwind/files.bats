#!/usr/bin/env bats
# Finding the right file for each frame, and surviving the wrong one.
load ../common
load stacks

# start_paused COMMAND...: starts it, and returns when it waits for go_on.
start_paused() {
	mkfifo go
	exec 5<>go
	start "$@" <&5 >out
	paused=$!
	wait_until grep -q ready out
}

go_on() {
	echo >&5
	wait "$paused"
}

# attach_and_go_on: traces the rest of the paused program.
attach_and_go_on() {
	start iotrace -k -e trace=unlink,unlinkat -o t.json -p "$paused" 2>err
	local tracer=$!
	wait_until grep -qi attached err
	go_on
	wait "$tracer"
}

split_debug() {
	need objcopy
	objcopy --only-keep-debug "$1" "$2"
	objcopy --strip-all --add-gnu-debuglink="$2" "$1"
}

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

need_namespaces() {
	unshare -Urm true || cannot_run 'user namespaces are not allowed'
}

@test "a library loaded where another was has its own names" {
	build_plugin a.so -DWORK=work_a
	build_plugin b.so -DWORK=work_b
	trace stacks plugins ./a.so ./b.so ./a.so
	trails_hold 3
	same "$(calls t.json 'map(.site.func)')" '["work_a","work_b","work_a"]'
}

@test "a library that is overwritten between two runs has its new names" {
	build_plugin a.so -DWORK=work_a
	build_plugin b.so -DWORK=work_b
	trace sh -c 'stacks plugins ./a.so; cat b.so >a.so; stacks plugins ./a.so'
	trails_hold 2
}

@test "attaching gives stacks" {
	start_paused stacks paused
	attach_and_go_on
	trails_hold 1
}

@test "a program that is replaced while it runs keeps its own names" {
	cp "$PROGRAMS/stacks" app
	start_paused trace ./app paused
	rm app
	cp "$PROGRAMS/stacks_jit" app
	cp app 'app (deleted)'
	go_on
	trails_hold 1
}

@test "a program that was deleted before attaching has its lines, whatever is at its path" {
	cp "$PROGRAMS/stacks" app
	start_paused ./app paused
	rm app
	mkfifo app 'app (deleted)'
	attach_and_go_on
	trails_hold 1
}

@test "a library that is deleted after loading has its lines" {
	build_plugin a.so
	start_paused trace stacks plugins pause ./a.so
	rm a.so
	go_on
	trails_hold 1
}

@test "a library that was replaced before attaching is read from memory" {
	build_plugin a.so -DWORK=work_a
	start_paused stacks plugins pause ./a.so
	build_plugin a.so -DWORK=work_b
	attach_and_go_on
	same "$(calls t.json '.[0] | [.stack[1:5][].func, .stack_truncated]')" \
		'["work_a","plugin_run","plugins","main",null]'
}

@test "a file in another mount namespace is not taken for the one at its path here" {
	need_namespaces
	mkdir inside outside
	build_plugin inside/p.so -DWORK=work_inside
	build_plugin outside/p.so -DWORK=work_outside
	trace unshare -Urmpf sh -c 'mount --bind inside outside && stacks plugins outside/p.so'
	trails_hold 1
	same "$(calls t.json '.[0].site.func')" work_inside
}

@test "a program under chroot has its lines" {
	need_namespaces
	mkdir root
	cp "$PROGRAMS/stacks_static" root/app
	trace unshare -Ur chroot root /app shapes
	same "$(calls t.json '.[0].site | [.func, .line]')" \
		"[\"inlined\",$(line_of "$TESTS/programs/stacks.c" 'MARK()')]"
}

@test "a debuglink leads to the debug file, also without a build id" {
	build app gcc -O2 -g -Wl,--build-id=none
	mkdir .debug
	split_debug app .debug/app.debug
	trace ./app shapes
	trails_hold 3
	echo >>.debug/app.debug
	trace ./app shapes
	same "$(calls t.json '.[0].site | [.func, .line]')" '[null,null]'
}

@test "another build's debug file, or a FIFO, is not used" {
	cp "$PROGRAMS/stacks" app
	split_debug app app.debug
	objcopy --only-keep-debug "$PROGRAMS/stacks_protected" app.debug
	mkdir .debug
	mkfifo .debug/app.debug
	trace ./app shapes
	same "$(calls t.json '.[0].site | [.func, .line]')" '[null,null]'
}

@test "a build id leads to the debug file, in the program's own root" {
	need_namespaces
	need objcopy readelf
	[ -d /usr/lib/debug ] || cannot_run 'there is no /usr/lib/debug to mount over'
	id=$(build_id "$PROGRAMS/stacks")
	mkdir -p "debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug "$PROGRAMS/stacks" "debug/.build-id/${id:0:2}/${id:2}.debug"
	objcopy --strip-all "$PROGRAMS/stacks" app
	trace unshare -Urm sh -c 'mount --bind debug /usr/lib/debug && ./app shapes'
	trails_hold 3
}

@test "names that dwz has moved to a shared file are found" {
	need dwz
	build app gcc -O2 -gdwarf-4
	cp app twin
	dwz -m shared.debug app twin
	trace ./app shapes
	trails_hold 3
}

# Makes ./app, whose debug file ./app.debug a local server is to have at $served.
strip_for_server() {
	need objcopy readelf
	served=server/buildid/$(build_id "$PROGRAMS/stacks")/debuginfo
	mkdir -p "${served%/*}"
	objcopy --only-keep-debug "$PROGRAMS/stacks" app.debug
	objcopy --strip-all "$PROGRAMS/stacks" app
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
}

@test "debuginfod is asked only with --debuginfod" {
	strip_for_server
	mv app.debug "$served"
	trace ./app shapes
	same "$(calls t.json 'map(.site.func)')" '[null,null,null]'
	[ ! -e cache ]
	trace --debuginfod ./app shapes
	trails_hold 3
}

@test "a debug file that is emptied while in use does no harm" {
	cp "$PROGRAMS/stacks" app
	split_debug app app.debug
	start_paused iotrace -k -o t.json ./app paused
	: >app.debug
	go_on
	same "$(calls t.json 'last | .site.module')" "$PWD/app"
}

@test "stacks are whole where process_vm_readv is denied" {
	sandboxed deny process_vm_readv iotrace -k -e trace=unlink,unlinkat -o t.json stacks signals
	trails_hold 2
}

@test "corrupt ELF files neither crash nor hang iotrace" {
	need /usr/bin/python3
	/usr/bin/python3 "$TESTS/unwind/corrupt.py" "$PROGRAMS/stacks" 1 80
	# shellcheck disable=SC2016 # for the traced shell
	trace sh -c 'for program in ./corrupt-*; do $program shapes; done'
	same "$(calls t.json 'map(.stack[0].func) | [length, unique]')" '[240,["unlink"]]'
}

@test "replay shows the same frames after the program has gone" {
	cp "$PROGRAMS/stacks" app
	trace -o t.iot ./app shapes
	rm app
	mv t.json live.json
	iotrace replay -o t.json t.iot
	trails_hold 3
	cmp live.json t.json
}

@test "stacks add at most 4 bytes a call to a long trace" {
	iotrace -o plain.iot stacks deep 15 5000
	iotrace -k -o stacks.iot stacks deep 15 5000
	same "$(iotrace replay --json stacks.iot | grep -c '"type":"call".*"func":"recurse"')" 5000
	[ $(($(stat -c %s stacks.iot) - $(stat -c %s plain.iot))) -le $((4 * 5000)) ]
}

@test "many processes and libraries need few fds" {
	build_plugin p.so
	for i in {1..300}; do cp p.so "p$i.so"; done
	ulimit -n 40
	# shellcheck disable=SC2016 # for the traced shell
	trace sh -c 'stacks plugins ./p?*.so; for p in ./p1?.so; do stacks plugins $p; done'
	trails_hold 310
}

# Makes ./app and 100 plugins. The debug file of ./app is served when it is written to $served.
serve_through_fifo() {
	strip_for_server
	mkfifo "$served"
	build_plugin p.so
	for i in {1..100}; do cp p.so "p$i.so"; done
}

@test "libraries that wait for their names hold neither fds nor the program" {
	serve_through_fifo
	ulimit -n 64
	# shellcheck disable=SC2016 # for the traced shell
	trace --debuginfod sh -c './app plugins ./p?*.so; cat app.debug >"$0"' "$served"
	trails_hold 100
}

@test "those from other mounts do not use up the fds behind a slow server" {
	need_namespaces
	serve_through_fifo
	# shellcheck disable=SC2016 # for the inner shell
	start sh -c 'exec >"$0"; sleep 1; exec cat app.debug' "$served"
	ulimit -n 64
	trace --debuginfod unshare -Urm ./app plugins ./p?*.so
	trails_hold 100
}

@test "folded stacks are weighted by calls, bytes or time" {
	# The delay keeps the time above zero, however much a stop is found to cost.
	iotrace -k -P data -e inject=write:delay_enter=100ms:when=1 -o t.iot -o t.json stacks stdio
	weight() {
		iotrace replay --format folded --weight "$1" t.iot |
			awk '/;main;stdio;/ { sum += $NF } END { print sum }'
	}
	own='map(select(.site.func == "stdio"))'
	same "$(weight calls)" "$(calls t.json "$own | length")"
	same "$(weight bytes)" "$(calls t.json "$own | map(.bytes // 0) | add")"
	# Time leaves out what the stops cost, so it is less than the sum of the durations.
	[ "$(weight time)" -gt 1000 ]
	[ "$(weight time)" -le "$(calls t.json "$own | map(.dur) | add")" ]
}

@test "text shows each frame with its module, function and line" {
	iotrace -k -e trace=unlink,unlinkat -o t.txt stacks deep 0 1
	grep -E "^ > .*/stacks\(recurse\+0x[0-9a-f]+\) \[0x[0-9a-f]+\] .*stacks.c:$(line_of "$TESTS/programs/stacks.c" '"/deep"')\$" t.txt
}
