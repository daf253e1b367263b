#!/usr/bin/env bats
# The tables of syscalls/, held to sources outside iotrace.

load ../common

check_tables() {
	"$BUILD_DIR/tests/event/dump_tables" >tables
	/usr/bin/python3 -B "$TESTS/event/check_tables.py" "$@" <tables
}

on_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
}

build_32() {
	cc32 -o "$1" "$TESTS/programs/$1.c" || cannot_run "gcc -m32 does not work"
}

# newer_calls_work PROGRAM ARCH
newer_calls_work() {
	mapfile -t numbers < <(iotrace --list --arch "$2" | awk 'NR > 1 { print $1 "=" $2 }')
	run "$1" "${numbers[@]}"
	[ "$status" != 77 ] || skip "this kernel is too old: $output"
	same "$status" 0
}

# classes_match PROGRAM ARCH: every call is made, and strace says which are in each class.
classes_match() {
	iotrace --list --arch "$2" | awk 'NR > 1' >table
	# Later calls are unknown to strace 6.1, and are not made.
	mapfile -t numbers < <(awk '$2 <= 450 { print $2 }' table)
	# Nor are uprobe and uretprobe, which pass any filter, or getpmsg and putpmsg, which never existed.
	mapfile -t -O "${#numbers[@]}" numbers < <(/usr/bin/python3 -B -c '
import sys
sys.path[0] = sys.argv[1]
from check_tables import libseccomp_calls
calls = libseccomp_calls(sys.argv[2])
print(*(n for name, n in calls.items() if n <= 450 and name[-4:] not in ("robe", "pmsg")), sep="\n")
' "$TESTS/event" "$2")
	for class in file desc network process %stat lstat fstat; do
		strace -o trace -e "trace=%$class" "$1" "${numbers[@]}"
		same "$(awk -v class="%${class#%}" \
			'$2 <= 450 && index("," $4 ",", "," class ",") { print $1 }' table | sort)" \
			"$(sed -n 's/(.* EDOM .*//p' trace | sort -u)"
	done
}

@test "x86_64's numbers, constants and layouts are those of its headers" {
	on_x86_64
	need gcc
	check_tables headers x86_64
}

@test "i386's numbers, constants and layouts are those of its headers" {
	on_x86_64
	need gcc
	check_tables headers i386
}

@test "aarch64's numbers, constants and layouts are those of its headers" {
	need aarch64-linux-gnu-gcc-12
	check_tables headers aarch64
}

@test "every call that libseccomp knows has its row and number, or is listed as not I/O" {
	for arch in x86_64 i386 aarch64; do
		check_tables libseccomp "$arch"
	done
}

@test "calls newer than the headers do what their names say" {
	newer_calls_work newer_calls "$(uname -m)"
}

@test "i386 calls newer than the headers do what their names say" {
	on_x86_64
	build_32 newer_calls
	newer_calls_work ./newer_calls i386
}

@test "the classes are strace's" {
	need strace
	classes_match refused_calls "$(uname -m)"
}

@test "the classes of i386 are strace's" {
	on_x86_64
	need strace
	build_32 refused_calls
	classes_match ./refused_calls i386
}

# "Later versions" in docs/trace-format.md says what to do instead of changing one.
@test "the rows and structs that old traces rely on are unchanged" {
	"$BUILD_DIR/tests/event/dump_tables" stored | sort >now
	[ -s "$TESTS/event/version-1.txt" ]
	same "$(sort "$TESTS/event/version-1.txt" | comm -23 - now)" ""
}
