#!/usr/bin/env bats
# The tracer's own delay is no part of a call's time.
load ../common

is_blocked_on_pipe() {
	grep -q pipe "/proc/$1/wchan"
}

@test "a call that returns while the output is blocked is not charged for that" {
	local began woken reader

	mkfifo line flood output
	began=$(date +%s%N)
	exec 5<>output
	# shellcheck disable=SC2016 # the traced shell expands it
	start iotrace -f --no-fast --json -e trace=read,write -o output sh -c '
		head -n 1 <>line >/dev/null &
		echo $! >reader
		: <flood
		dd if=/dev/zero of=/dev/null bs=1 count=2000 status=none
		wait' 5<&-
	local front=$!
	wait_until test -s reader
	reader=$(<reader)
	wait_until is_blocked_on_pipe "$reader"
	: >flood
	wait_until is_blocked_on_pipe "$(sed -n 's/^TracerPid:\t//p' "/proc/$reader/status")"
	echo >line
	wait_until grep -q 'tracing stop' "/proc/$reader/status"
	woken=$(($(date +%s%N) - began))
	# This is the delay under test: longer than the read can have taken.
	sleep "$((woken / 1000000 + 100))e-3"
	exec 6<output 5<&-
	cat <&6 >t.json
	wait "$front"
	same "$(calls t.json "map(select(.path == \"$PWD/line\") | .dur <= $woken)")" '[true]'
}
