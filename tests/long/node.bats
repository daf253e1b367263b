#!/usr/bin/env bats
# JavaScript frames of every node that is known, also while V8 compiles, moves and frees code.
load ../common
load ../unwind/node

VERSIONS=(20 22 24 26)

@test "every version has the frames of Error.stack, and names its thread pool" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		kinds_hold
		tiers_hold "$version"
		pool_is_named
	done
}

@test "frames stay right as a program gets hot, with stops and with the recorder" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		for engine in --no-fast --fast; do
			trace_node "$engine" "$NODE" "$SCRIPT" hot 6000
			accounts_hold 12000
		done
	done
}

@test "frames stay right when the garbage collector moves and frees code" {
	for version in "${VERSIONS[@]}"; do
		use_node "$version"
		reuse_holds 20 --stress-compaction --always-sparkplug
		optimise=--always-turbofan
		[ "$version" -lt 26 ] || optimise=--jit-fuzzing
		reuse_holds 20 --stress-compaction --no-concurrent-recompilation "$optimise"
	done
}
