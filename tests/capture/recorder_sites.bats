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

# signalled_everywhere FORM [swapped]: see the scenario for how its end shows that it was recorded.
signalled_everywhere() {
	TRACER=stepping_iotrace survives hot_registers signalled "$@"
	at_least 30
}

@test "a signal at each instruction of a hot call changes nothing" {
	signalled_everywhere constant
	signalled_everywhere cancellable swapped
}

@test "a signal at each instruction changes nothing at the other forms of site" {
	for form in compared padded relative; do
		signalled_everywhere "$form"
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

@test "the instructions of libc are decoded as objdump decodes them" {
	need cc objdump
	[ "$(uname -m)" = x86_64 ] || skip "only x86 code has to be decoded"
	# It reads lines of "BYTES<tab>TEXT", and prints the decoder's size and verdicts before each.
	cat >decode.c <<-'END'
		#include <stdio.h>
		#include "capture/recorder/x86_64/decode.c"
		int main(void)
		{
			for (char line[4096]; fgets(line, sizeof(line), stdin);) {
				uint8_t code[MAX_INSTRUCTION] = {0};
				size_t size = 0;
				while (size < sizeof(code) && !strchr(" \t", line[3 * size]))
					code[size] = strtoul(line + 3 * size, NULL, 16), size++;
				struct instruction found = decode_instruction(code, sizeof(code));
				int32_t offset = 0;
				if (found.rip_at)
					memcpy(&offset, code + found.rip_at, sizeof(offset));
				printf("%zu\t%d\t%d\t%s0x%x(%%rip)\t%s", size, found.size, found.movable,
				       offset < 0 ? "-" : "", abs(offset), strchr(line, '\t') + 1);
			}
		}
	END
	# shellcheck disable=SC2046 # it gives flags
	cc -D_GNU_SOURCE -DLINKED_STATICALLY -I"$SOURCE_DIR/src" $(pkg-config --cflags capstone) \
		-ffunction-sections -Wl,--gc-sections -o decode decode.c
	objdump -d -j .text --insn-width=15 "$(cc -print-file-name=libc.so.6)" |
		grep -E '^ *[0-9a-f]+:' | cut -f 2- | ./decode >decoded
	[ "$(wc -l <decoded)" -gt 100000 ]
	# objdump joins a wait (9b) to the instruction after it.
	same "$(awk -F '\t' '$1 != $2 && $5 !~ /^f(st[cse]|clex|init)/' decoded)" ""
	same "$(awk -F '\t' '$5 ~ /%rip/ ? !index($5, $4) : $4 != "0x0(%rip)"' decoded)" ""
	plain='mov|lea|push|pop|ad[cd]|sub|sbb|inc|dec|neg|not|and|or|xor|cmp|test|s[ah][lr]|r[co][lr]|imul|c[lw]t[lq]'
	same "$(awk -F '\t' -v plain="^(lock |data16 )?($plain)" '$3 && $5 !~ plain' decoded)" ""
}
