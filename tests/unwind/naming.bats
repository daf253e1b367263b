#!/usr/bin/env bats
# Names are found while the program runs on. A debuginfod server that the test holds up delays them.
load ../common
load stacks

# Makes ./app, whose names only the server has. The server answers after `release`.
start_server() {
	local id

	need objcopy readelf python3
	id=$(readelf -n "$PROGRAMS/stacks" | sed -n 's/.*Build ID: //p')
	mkdir -p "server/buildid/$id"
	objcopy --only-keep-debug "$PROGRAMS/stacks" "server/buildid/$id/debuginfo"
	objcopy --strip-all "$PROGRAMS/stacks" app
	mkfifo release
	start python3 "$TESTS/unwind/slow_debuginfod.py" 2>server.log
	wait_until test -e port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
}

release() {
	: >release
}

@test "the program runs on while its names are fetched, and its events keep their order and data" {
	start_server
	start iotrace -f -k --debuginfod -e trace=unlink,unlinkat,write -o t.json -o t.txt -o t.bin \
		sh -c 'echo one; ./app shapes; echo two; echo three; : >ended' >out
	local tracer=$!
	wait_until test -e ended
	release
	wait "$tracer"
	trails_hold 3
	same "$(grep -oE '"(one|two|three)|/trail/' t.txt | uniq | tr -d '"\n')" one/trail/twothree
	contains "$(<t.txt)" stacks.c:
	iotrace replay -o again.json t.bin
	cmp t.json again.json
}

@test "a call that returns while the tracer waits for names is not charged for the wait" {
	local began woken reader

	start_server
	mkfifo line flood
	began=$(date +%s%N)
	# The writes hold more data than the tracer keeps back.
	start iotrace -f -k --no-fast --debuginfod -s 65536 -e trace=read,write -o t.bin sh -c '
		head -n 1 <>line >/dev/null &
		echo $! >reader
		: <flood
		dd if=/dev/zero of=/dev/null bs=64k count=600 status=none
		wait'
	local front=$!
	wait_until test -s reader
	reader=$(<reader)
	wait_until grep -q pipe "/proc/$reader/wchan"
	: >flood
	wait_until grep -q futex "/proc/$(sed -n 's/^TracerPid:\t//p' "/proc/$reader/status")/wchan"
	echo >line
	wait_until grep -q 'tracing stop' "/proc/$reader/status"
	woken=$(($(date +%s%N) - began))
	# This is the delay under test: longer than the read can have taken.
	sleep "$((woken / 1000000000 + 1))"
	release
	wait "$front"
	iotrace replay -P "$PWD/line" -o t.json t.bin
	same "$(calls t.json "map(.dur <= $woken or .dur_is_bound)")" '[true]'
}
