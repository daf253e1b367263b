#!/usr/bin/env bats
# Patched sites behave as the instructions that they replace.
load ../common
load recorder

FORMS=(constant compared padded cancellable relative)

@test "each form of site is patched, wherever branches enter it" {
	survives hot_hazards sites
	# Of the 7 ways in, 3 end at a system call instruction that is left as it is.
	at_least 60
}

@test "the end of another instruction is not taken for a mov" {
	survives hot_hazards lookalike
}

@test "code that replaces patched code is left alone" {
	survives hot_hazards replaced
}

@test "sites keep stopping where no stubs can be mapped" {
	IOTRACE_FAST=eager survives hot_hazards no-room
}

@test "a program that makes its code writable finds it unpatched" {
	survives hot_hazards rewritten
}

@test "an instruction that lies in two pages is not half patched" {
	as_untraced hot_pages split
}

@test "a page of code that the program discards does not take half a patch with it" {
	as_untraced hot_pages discarded
}

@test "each form of site keeps the flags, the registers and the red zone" {
	for form in "${FORMS[@]}"; do
		as_untraced hot_registers kept "$form"
		at_least 80
	done
}

@test "code from rustc -O finds the flags that it left" {
	need rustc
	rustc -O --edition 2021 -o program "$TESTS/programs/hot_flags.rs"
	as_untraced ./program 1000
}

# signalled_everywhere FORM [swapped|sparse]: see the scenario for how its end shows that it was recorded.
signalled_everywhere() {
	TRACER=stepping_iotrace survives hot_registers signalled "$@"
	at_least 30
}

@test "a signal at each instruction of a hot call changes nothing" {
	signalled_everywhere constant
}

@test "so it does at a cancellable site, with the flags the other way round" {
	signalled_everywhere cancellable swapped
}

@test "a signal at each instruction of their stubs changes nothing at the other forms of site" {
	for form in compared padded relative; do
		signalled_everywhere "$form" sparse
	done
}

@test "a program that steps itself through a hot site sees the addresses that it sees untraced" {
	for form in "${FORMS[@]}"; do
		hot_registers stepping "$form" >count
		mv trail untraced
		[ -s untraced ]
		survives hot_registers stepping "$form"
		at_least 40
		diff untraced trail
		rm trail
	done
}

@test "a buffer that the program overwrites gives a gap, and tracing goes on" {
	iotrace -o trace.json hot_hazards scribbled >count
	same "$(stat -c %s out)" "$(cat count)"
	same "$(jq -cs 'map(select(.type == "gap")) | length' trace.json)" 1
	same "$(calls trace.json 'map(select(.op == "write")) | last.path')" "$PWD/count"
	same "$(calls trace.json 'map(select(.op == "write" and .ret == 5) | [.path, .offset])[0]')" "[\"$PWD/second\",0]"
}

@test "a program that is rewritten in place is not patched where its sites were" {
	need cc
	# In the second, the bytes of the system call instruction are part of a constant.
	cat >source.c <<-'END'
		int main(void)
		{
			for (int i = 0; i < 50; i++) {
				long value;
				__asm__ volatile(".fill 200, 1, 0x90\n" CODE : "=a"(value) : "D"(-1) : "rcx", "r11");
				if (value != VALUE)
					return 1;
			}
			__asm__ volatile("mov $3, %%eax; syscall" : : "D"(-1) : "rax", "rcx", "r11");
			return 0;
		}
	END
	# shellcheck disable=SC2016 # it is assembly
	cc -o first -DCODE='"nop; nop; mov $3, %%eax; syscall; nop"' -DVALUE=-9 source.c
	# shellcheck disable=SC2016
	cc -o second -DCODE='"movabs $0x90050f00000003b8, %%rax"' -DVALUE=0x90050f00000003b8 source.c
	iotrace -f --stats -o trace.bin sh -ec 'cp first program; ./program; ./program; ./program
		cat second >program; ./program' 2>stats
	at_least 30
}
