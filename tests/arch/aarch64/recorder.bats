#!/usr/bin/env bats
# A patched `svc` behaves as the instruction that it replaces.
load ../../common
load ../../capture/recorder

@test "a hot call keeps the flags, the registers and the word below the stack" {
	as_untraced hot_aarch64 kept
	at_least 80
}

signalled_every() {
	stepping_iotrace -o trace.json hot_aarch64 signalled "$1" >count
	same "$(calls trace.json 'map(select(.kind == "pipe" and .ret == 1 and .op == "write")) | length')" "$(cat count)"
}

@test "a signal at each instruction of a hot call changes nothing" {
	signalled_every 1
}

@test "a signal at every 23rd instruction of a hot call changes nothing" {
	signalled_every 23
}

@test "a program that makes its code writable finds it unpatched" {
	as_untraced hot_aarch64 rewritten
}

@test "a patched page keeps its branch target identification" {
	grep -qw bti /proc/cpuinfo || cannot_run "the processor has no BTI"
	as_untraced hot_aarch64 guarded
}
