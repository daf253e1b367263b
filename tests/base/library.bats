#!/usr/bin/env bats
# Libraries that only some runs use are loaded only by those.
load ../common

setup() {
	common_setup
	mkdir broken
	touch broken/{libdw.so.1,libelf.so.1,libsqlite3.so.0,libunwind.so.8,libunwind-ptrace.so.0}
}

without_libraries() { LD_LIBRARY_PATH=$PWD/broken "$@"; }

@test "recording and reporting need neither SQLite nor the unwinders" {
	without_libraries iotrace -o trace.bin cat /etc/passwd >copy
	cmp copy /etc/passwd
	contains "$(without_libraries iotrace report trace.bin)" /etc/passwd
}

@test "a run that needs a missing library names its package, and starts nothing" {
	for options in -k '--usdt=*:*' -otrace.sqlite; do
		run ! without_libraries iotrace "$options" touch ran
		same "${#lines[@]}" 1
		[[ $output == *"install libdw1"* || $output == *"install libsqlite3-0"* ]]
	done
	same "$(ls)" broken
	run -1 without_libraries iotrace --list-usdt /bin/sh
	contains "$output" "install libdw1"
}

@test "without libdw a live report lacks only its sites, unless -k asks for them" {
	run -0 without_libraries iotrace report -- dd if=/dev/zero of=out bs=1 count=20000 status=none
	contains "$output" "names no code; install libdw1"
	contains "$output" small-writes
	run ! without_libraries iotrace report -k -- true
}
