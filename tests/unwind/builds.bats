#!/usr/bin/env bats
# Stacks of one program, built in many ways.
load ../common
load stacks

# frames_hold COMPILER FLAG...
frames_hold() {
	build app "$@"
	trace ./app shapes
	trails_hold 3
	trace ./app signals
	trails_hold 2
}

need_i386() {
	{ echo 'int main(void) { return 0; }' | cc32 -x c -o probe - && ./probe; } ||
		cannot_run 'i386 programs cannot be built or run'
}

@test "gcc without optimisation, at a fixed address, with DWARF 4" {
	frames_hold gcc -O0 -gdwarf-4 -no-pie
}

@test "gcc with link-time optimisation and compressed DWARF" {
	frames_hold gcc -O2 -g -gz -flto
}

@test "split DWARF" {
	frames_hold gcc -O2 -g -gsplit-dwarf
}

@test "unwind rules that are only in .debug_frame" {
	build app gcc -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables
	trace ./app threads
	trails_hold 3
}

@test "clang, which writes no .debug_aranges" {
	frames_hold clang -O2 -g
}

@test "lld" {
	need ld.lld
	frames_hold gcc -O2 -g -fuse-ld=lld -ffunction-sections -Wl,--gc-sections
	vias_hold ./app
	frames_hold clang -O2 -g -fuse-ld=lld -static -DSTATIC
	vias_hold ./app
}

@test "a static position-independent program" {
	gcc -D_GNU_SOURCE -DSTATIC -O2 -g -static-pie -o app "$TESTS/programs/stacks.c"
	trace ./app shapes
	trails_hold 3
}

@test "via does not need the procedure linkage table" {
	build app gcc -O2 -fno-plt
	vias_hold ./app
}

@test "i386, whose calls go through the vDSO" {
	need_i386
	frames_hold cc32 -O2 -g
	same "$(calls t.json '.[0].stack[0] | [.module, .func]')" '["[vdso]","__kernel_vsyscall"]'
	trace ./app threads
	trails_hold 3
	vias_hold ./app
}

@test "a static i386 program" {
	need_i386
	frames_hold cc32 -O2 -g -static -DSTATIC
}

@test "frame pointers stand in for missing unwind rules" {
	build app gcc -O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
	trace ./app deep 3 1
	same "$(calls t.json '.[0] | [.stack[1:7][].func, .stack_truncated]')" \
		'["recurse","recurse","recurse","recurse","deep","main",null]'
}

@test "a stack is marked as cut where there are neither rules nor frame pointers" {
	[ "$(uname -m)" = x86_64 ] || cannot_run 'this needs x86_64'
	build app gcc -O2 -fomit-frame-pointer -ffixed-rbp -fno-asynchronous-unwind-tables -fno-unwind-tables
	trace ./app deep 3 1
	same "$(calls t.json '.[0] | [.site.func, .stack_truncated]')" '["recurse",true]'
}

@test "a stripped program shows its module, and addresses that addr2line understands" {
	need strip addr2line
	for program in stacks stacks_static; do
		strip -o app "$PROGRAMS/$program"
		trace ./app shapes
		same "$(calls t.json '.[0].site | [.module, .func, .line]')" "[\"$PWD/app\",null,null]"
		address=$(calls t.json '.[0].site.addr')
		same "$(addr2line -e "$PROGRAMS/$program" "$(printf %x $((address - 1)))" | sed 's/.*://; s/ .*//')" \
			"$(calls t.json '.[0].path | split("/")[2] | split(":")[1]')"
		same "$(calls t.json 'map(.stack_truncated) | unique')" '[null]'
	done
}

@test "every call has a whole stack, from the loader's first to the one that starts a thread" {
	for program in stacks stacks_static; do
		iotrace -k -e trace=all -o t.json $program threads
		same "$(calls t.json 'map(select(.stack_truncated) | .name)')" '[]'
		same "$(calls t.json 'map(select(.name | startswith("clone")) | .site.func) | unique')" '["threads"]'
	done
}
