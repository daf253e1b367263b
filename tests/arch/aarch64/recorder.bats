#!/usr/bin/env bats
# A patched `svc` behaves as the instruction that it replaces.
load ../../common
load ../../capture/recorder

@test "a hot call keeps the flags, the registers and the word below the stack" {
	as_untraced hot_aarch64 kept
	at_least 80
}

@test "a signal at each instruction of a hot call changes nothing" {
	TRACER=stepping_iotrace survives hot_aarch64 signalled
}

@test "a signal at every 23rd instruction of a hot call changes nothing" {
	TRACER=stepping_iotrace survives hot_aarch64 signalled 23
}

@test "a program that makes its code writable finds it unpatched" {
	as_untraced hot_aarch64 rewritten
}

@test "a patched page keeps its branch target identification" {
	grep -qw bti /proc/cpuinfo || cannot_run "the processor has no BTI"
	as_untraced hot_aarch64 guarded
}
