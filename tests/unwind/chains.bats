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
