#!/usr/bin/env bats
# Logs that the real strace writes, read in place of a trace.
load ../common

setup() {
	common_setup
	need strace jq tar
	mkdir d && seq 5000 >d/a && seq 9 >'d/b> c'
}

SCRIPT='tar cf out.tar d & cat d/a >copy; wait'

# moved TRACE: the calls and bytes of each file in the working directory.
moved() {
	iotrace replay -q --json -o moved.json "$1"
	calls moved.json "map(select((.path // \"\" | startswith(\"$PWD/\")) and .bytes != null)) |
		group_by(.path) | map([.[0].path, length, (map(.bytes) | add)])"
}

@test "a log has the calls and bytes of our own trace, whatever its flags" {
	iotrace -f -o own.bin sh -c "$SCRIPT"
	expected=$(moved own.bin)
	contains "$expected" "$PWD/d/b> c"
	for flags in -y "-yy -tt -T" "-y -r -i -n" "-y -ttt -Y -v -xx"; do
		# shellcheck disable=SC2086 # several words
		strace -f $flags -o log sh -c "$SCRIPT"
		same "$(moved log 2>&1)" "$expected"
	done
	mkdir parts
	strace -ff -y -ttt -o parts/log sh -c "$SCRIPT"
	same "$(moved parts 2>&1)" "$expected"
}

@test "a log that is saved as a trace has the same report" {
	strace -f -y -tt -T -o log sh -c "$SCRIPT"
	iotrace replay -o saved.bin log
	same "$(iotrace report --json saved.bin)" "$(iotrace report --json - < <(cat log))"
}

@test "the program's output may break into a line" {
	strace -e trace=write sh -c 'echo 42; echo other' >log 2>&1
	iotrace replay --json -o out.json log
	same "$(calls out.json 'map(.bytes)')" "[3,6]"
}

@test "text without a call is refused" {
	echo "only words" >log
	run -1 iotrace report log
	contains "$output" "no line in its first MiB is a call"
}

@test "lines may end in CRLF or CR" {
	strace -y -tt -T -o log cat d/a >copy
	expected=$(iotrace report -q log 2>&1)
	same "$(sed 's/$/\r/' log | iotrace report -q - 2>&1)" "$expected"
	same "$(tr '\n' '\r' <log | iotrace report -q - 2>&1)" "$expected"
}
