#!/usr/bin/env bats
# The recorder's table of known stacks.
load ../common

# record_lines ARGUMENT...: runs many_lines.py, and sets `unstopped` to the calls without a stop.
record_lines() {
	need /usr/bin/python3
	[ "$(uname -m)" = x86_64 ] || skip 'only the x86_64 recorder knows stacks'
	iotrace -k --fast --stats -e trace=openat -o t.bin \
		/usr/bin/python3 -S "$TESTS/unwind/many_lines.py" "$@" 2>stats
	unstopped=$(sed -n 's/^iotrace: \([0-9]*\) calls .* without a stop.*/\1/p' stats)
}

# lines_hold COUNT: this many calls have the line that their path names.
lines_hold() {
	iotrace replay -o t.json t.bin
	same "$(jq -c 'select(.type == "call" and (.path // "" | startswith("/trail/"))) |
		(.path | split("/")[3] | tonumber) == (.stack[] | select(.file == "made") | .line)' t.json |
		uniq -c | xargs)" "$1 true"
}

@test "hundreds of Python lines under one native stack are told apart without a stop" {
	record_lines 300 0 12
	lines_hold 3600
	[ "$unstopped" -ge 2400 ]
}

@test "a program that has filled the table has its new stacks recognised again" {
	record_lines 1100 100 6 1 120 10000
	[ "$unstopped" -ge 9900 ]
}

# stacks_of TRACE: each call of cat, with the places of its frames.
stacks_of() {
	jq -c 'select(.type == "call" and .comm == "cat") | [.name, (.stack | map([.module, .addr]))]' "$1"
}

@test "later processes of a program have its stacks without stopping for them" {
	[ "$(uname -m)" = x86_64 ] || skip 'the share is that of x86_64'
	echo text >file
	for way in no-fast fast; do
		iotrace -f -k "--$way" --stats -o "$way.json" \
			sh -c 'for i in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16; do cat file; done' >output 2>stats
	done
	same "$(stacks_of fast.json)" "$(stacks_of no-fast.json)"
	[ "$(stacks_of fast.json | sort -u | wc -l)" -ge 15 ]
	# Nearly each call of a cat has a stack of its own.
	[ "$(sed -n 's/.* calls (\([0-9]*\)\..*without a stop/\1/p' stats)" -ge 60 ]
}

@test "a program that replaces another of its name and shape does not get the other's stacks" {
	need cc
	cat >source.c <<-'END'
		#include <unistd.h>
		__attribute__((noinline)) void NAME(void)
		{
			for (int i = 0; i < 40; i++)
				access("/trail", F_OK);
		}
		int main(void) { NAME(); }
	END
	cc -g -DNAME=one -o one source.c
	cc -g -DNAME=two -o two source.c
	iotrace -f -k --fast -o t.json sh -ec 'cp one program; ./program; ./program; ./program
		cat two >program; ./program; ./program'
	same "$(jq -r 'select(.path == "/trail").stack[1].func' t.json | uniq -c | xargs)" "120 one 80 two"
}
