#!/usr/bin/env bats
# For the emulated machine, whose processor and kernel are known to run 32-bit Arm programs.
load ../../common

# words NUMBER...: each as four bytes, the lowest first.
words() {
	local word
	for word; do
		printf '%b' "$(printf '\\x%02x' $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) $((word >> 24)))"
	done
}

@test "a 32-bit Arm program runs, and leaves a gap" {
	{
		words 0x464c457f 0x010101 0 0 0x280002 1 0x10054 52 0 0x5000000 0x200034 1 0 # ELF header
		words 1 0 0x10000 0x10000 96 96 5 0x1000 # one segment
		words 0xe3a00007 0xe3a07001 0xef000000   # exit(7)
	} >program
	chmod +x program
	run -7 ./program
	run -7 iotrace -o text ./program
	contains "$(cat text)" "an architecture that iotrace does not decode"
}
