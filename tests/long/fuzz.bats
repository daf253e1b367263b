#!/usr/bin/env bats
# Each fuzzer runs for a few seconds. scripts/fuzz runs them for longer.
load ../common

@test "the fuzzers find nothing at once" {
	need clang
	FUZZ_DIR=$PWD/fuzz "$SOURCE_DIR/scripts/fuzz" --brief
}
