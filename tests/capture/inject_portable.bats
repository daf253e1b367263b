#!/usr/bin/env bats
# Needs only prebuilt programs and jq, so it also runs under an aarch64 kernel.
load ../common

@test "a failed call is not executed, is marked, and moves no offset" {
	run -0 iotrace -P out -e inject=write:error=ENOSPC:when=2 -o trace.json tampered write 3
	same "$output" "10 ENOSPC 10"
	same "$(wc -c <out)" 20
	same "$(calls trace.json 'map(select(.name == "write") | [.injected, .errno, .offset])')" \
		'[[null,null,0],[true,"ENOSPC",null],[null,null,10]]'
}

@test "retval= gives its value and moves no bytes" {
	run -0 iotrace -P out -e inject=write:retval=7 -o trace.json tampered write 2
	same "$output" "7 7"
	same "$(wc -c <out)" 0
	same "$(calls trace.json 'map(select(.name == "write") | [.ret, .bytes])')" '[[7,null],[7,null]]'
}

@test "short= really shortens each form of write, and gives the arguments back" {
	local way
	for way in write writev; do
		run -0 iotrace -P out -e inject=%write:short=4:when=2+ -o trace.json tampered "$way" 3
		same "$output" "10 4 4"
		same "$(cat out)" 012345678901230123
		same "$(calls trace.json 'map(select(.op == "write") | [.bytes, .offset])')" '[[10,0],[4,10],[4,14]]'
	done
	for way in send sendmsg; do
		run -0 iotrace -e inject=/^send:short=3:when=1 -o /dev/null tampered "$way" 2
		same "$output" "3 10"
	done
}

@test "short= holds through a restart, and leaves nothing changed when a handler ends the call" {
	same "$(tampered interrupted | xargs)" "10 -4 left 10"
	for engine in -q --no-seccomp; do
		run -0 iotrace -q "$engine" -P fifo -e inject=read:short=3 -o /dev/null tampered interrupted
		same "${lines[*]}" "3 -4 left 3"
	done
}

@test "signal= delivers the signal" {
	run -143 iotrace -P out -e inject=write:signal=TERM:when=2 -o /dev/null tampered write 5
	same "$(wc -c <out)" 20
}

@test "injection works on an attached process, and without the filter" {
	run -0 iotrace --no-seccomp -P out -e fault=write:when=1 -o /dev/null tampered write 2
	same "$output" "ENOSYS 10"

	mkfifo go
	exec 5<>go
	rm out
	start tampered write 2 wait <&5 >results
	local program=$!
	wait_until test -e out
	start iotrace -q -p "$program" -e inject=write:error=EIO:when=2 -o text
	wait_until grep -qs unfinished text
	echo >&5
	wait "$program"
	same "$(cat results)" "10 EIO"
}
