#!/usr/bin/env bats
# Stacks of prebuilt programs. These need only bash and jq, so they also run in an emulated machine.
load ../common
load stacks

@test "optimised frames of every shape have their exact function and line" {
	trace stacks shapes
	trails_hold 3
}

@test "a static program has the same frames" {
	trace stacks_static shapes
	trails_hold 3
}

@test "signed return addresses and other control-flow protection change nothing" {
	for mode in shapes threads; do
		trace stacks_protected $mode
		trails_hold 3
	done
	trace stacks_protected signals
	trails_hold 2
}

@test "a handler's stack goes on into the interrupted code, also from another stack" {
	for program in stacks stacks_static; do
		trace $program signals
		trails_hold 2
	done
}

@test "a stack goes through the vDSO" {
	trace stacks vdso
	trails_hold 1
	contains "$(calls t.json '.[0].stack | map(.module)')" '[vdso]'
}

@test "each thread has its own stack" {
	trace stacks threads
	trails_hold 3
	same "$(calls t.json 'map(.tid) | unique | length')" 3
}

@test "a thread has stacks after its leader has exited" {
	trace stacks leaderless
	trails_hold 1
}

@test "stacks follow fork and exec" {
	trace stacks children
	trails_hold 4
}

@test "via is the libc function that the program called" {
	for program in stacks stacks_static stacks_protected; do
		vias_hold $program
	done
}

@test "a deep stack is cut at the limit, and marked" {
	trace stacks deep 200 1
	same "$(calls t.json '.[0] | [(.stack | map(select(.func == "recurse")) | length), .stack_truncated]')" '[201,null]'
	trace stacks deep 5000 1
	same "$(calls t.json '.[0] | [(.stack | length), .stack_truncated]')" '[256,true]'
	trace --stack-depth 3 stacks deep 200 1
	same "$(calls t.json '.[0] | [(.stack | length), .stack_truncated, .site.func]')" '[3,true,"recurse"]'
}

@test "a smashed stack keeps its good frames, and is marked as cut" {
	trace stacks smashed
	same "$(calls t.json 'map(.site.func) | [length, unique]')" '[300,["smash"]]'
	same "$(calls t.json '.[:2] | map(.stack_truncated)')" '[true,true]'
}

@test "unwinding goes through JIT code, which a perf map names" {
	map=$(trace stacks_jit code 0 map 0 'some function' call 0)
	rm "$map"
	same "$(calls t.json 'last | .stack[1:4] | map(.func)')" '["callback","some function","enter_jit"]'
	same "$(calls t.json 'last | [.stack[-1].func, .stack_truncated]')" '["_start",null]'
}
