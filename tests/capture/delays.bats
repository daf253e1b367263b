#!/usr/bin/env bats
# The tracer's own delay is no part of a call's time. Where later events were sent first, their
# order leaves only an upper bound.
load ../common

is_blocked_on_pipe() {
	grep -q pipe "/proc/$1/wchan"
}

# not_charged ENGINE READER WAKE...: READER blocks on the FIFO "line", and WAKE ends that call while
# the tracer's output is blocked.
not_charged() {
	local began woken reader

	mkfifo line flood output
	began=$(date +%s%N)
	exec 5<>output
	start iotrace -f "$1" --json -e trace=read,write -o output sh -c "
		$2
		: <flood
		dd if=/dev/zero of=/dev/null bs=1 count=2000 status=none
		wait" 5<&-
	local front=$!
	wait_until test -s reader
	reader=$(<reader)
	wait_until is_blocked_on_pipe "$reader"
	: >flood
	wait_until is_blocked_on_pipe "$(sed -n 's/^TracerPid:\t//p' "/proc/$reader/status")"
	"${@:3}"
	wait_until grep -q 'tracing stop' "/proc/$reader/status"
	woken=$(($(date +%s%N) - began))
	# This is the delay under test: longer than the read can have taken.
	sleep "$((woken / 1000000 + 100))e-3"
	exec 6<output 5<&-
	cat <&6 >t.json
	wait "$front"
	same "$(calls t.json "map(select(.path == \"$PWD/line\")) | last | .dur <= $woken or .dur_is_bound")" true
}

send_line() {
	echo >line
}

interrupt() {
	kill -USR1 "$(<reader)"
}

@test "a call that returns while the output is blocked is not charged for that" {
	not_charged --no-fast 'head -n 1 <>line >/dev/null & echo $! >reader' send_line
}

@test "nor is a recorded call that a signal interrupts meanwhile" {
	not_charged --fast 'hot_kinds interrupted &' interrupt
}
