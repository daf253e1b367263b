#!/usr/bin/env bats
# --fast -p with what only aarch64 has, and disturbed at each of its steps.
load ../../common
load ../../capture/detached

@test "sites are found without unwind tables and past another number, and constants are left alone" {
	converse served_aarch64 sites
	await_line up
	attach_fast
	step 1
	leave
	wrote out 400
	at_least 90
}

@test "a process gets stops if its constants cannot be told from a call" {
	converse served_table_aarch64
	await_line up
	attach --fast -o trace.json -p "$PROGRAM"
	wait_until is_settled
	step 1
	detach
	contains "$(<said)" "word d4000001"
	contains "$(<notes)" "may or may not be a system call"
}

@test "a call without a tracer keeps the flags, the registers and the word below the stack" {
	survives_attached hot_aarch64 kept
}

@test "a thread unmaps its stack and exits, with the tracer and after its death" {
	converse served_aarch64 stackless
	await_line up
	attach_fast -e trace=munmap,faccessat
	step 1
	kill_tracer
	step 2
}

@test "a write that is finished without the killed tracer keeps the registers" {
	mkfifo fifo
	exec 5<>fifo
	converse served_aarch64 long-write
	tell
	wait_until grep -q '^64 [^ ]* [^ ]* 0x100000 ' "/proc/$PROGRAM/syscall"
	attach -o trace.json -p "$PROGRAM"
	wait_until grep -q '^64 [^ ]* [^ ]* 0xf0000 ' "/proc/$PROGRAM/syscall"
	kill_tracer
	head -c 1M <&5 >/dev/null
	wait_until has_done_or_ended
	contains "$(<said)" "done 1"
}

@test "a process that is stopped in the recorder's call is left clean, and stopped" {
	serve writes
	before=$(fingerprint "$PROGRAM")
	attach_fast
	step 1
	wait_until grep -q " 0x${RECORDER_AT}0200$" "/proc/$PROGRAM/syscall"
	kill -STOP "$PROGRAM"
	wait_until has_field "$PROGRAM" State T
	leave
	wait_until has_field "$PROGRAM" State T
	same "$(fingerprint "$PROGRAM")" "$before"
	kill -CONT "$PROGRAM"
	step 2
}

@test "a signal at every 5th request of an attach ends a pause" {
	wake_at_requests pause 5
}

@test "a signal at every 5th request of an attach ends a sleep" {
	wake_at_requests sleep 5
}

@test "a signal at every 5th request of an attach ends an epoll_wait" {
	wake_at_requests epoll 5
}

# kill_at_requests STRIDE: until an attach runs to its end. A busy program makes no end of requests.
kill_at_requests() {
	local request ended

	for ((request = 0; request < 1500; request += $1)); do
		ended=0
		disturbed "$request" || ended=$?
		[ "$ended" != 0 ] || break
		same "$ended" 137
		lacks "$(status_field "$PROGRAM" State || echo Z)" Z
	done
	[ "$request" -gt 0 ]
	disturbed -1
	lacks_recorder "$PROGRAM"
}

sleep_through_kills() {
	serve dozes sleep
	kill_at_requests "$1"
	lacks "$(<said)" woken
	wait_until is_waiting
	kill -USR1 "$PROGRAM"
	await_line "woken 1"
}

@test "a kill at every 3rd request of an attach ends no sleep" {
	sleep_through_kills 3
}

@test "a kill at every 29th request of an attach ends no sleep" {
	sleep_through_kills 29
}

@test "a threaded, forking program under signals outlives a kill at every 37th request" {
	unset IOTRACE_PATIENCE
	serve restless
	kill_at_requests 37
	tell
	wait "$PROGRAM"
}
