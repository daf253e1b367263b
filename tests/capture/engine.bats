#!/usr/bin/env bats
# Which engine a run gets, and what the report says when stops cost much.
load ../common

setup() {
	common_setup
	[ "$(uname -m)" = x86_64 ] || skip "the recorder needs x86_64"
	unset IOTRACE_FAST
}

COPY=(dd if=/dev/zero of=/dev/null bs=1 count=20000 status=none)

# engine_of TRACE: by its header.
engine_of() {
	iotrace replay --json "$1" | jq -r 'select(.type == "header") | if .fast then "recorder" else "stops" end'
}

# engine OPTION...: the one that these options get. Whatever iotrace says comes before it.
engine() {
	iotrace "$@" -o t.bin true 2>&1 && engine_of t.bin
}

# on_terminal COMMAND...: runs it on a new terminal, and prints what that shows.
on_terminal() {
	python3 -S -c 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))' \
		"$@" </dev/null
}

# stop_warning REPORT: the line about stops in a JSON report.
stop_warning() {
	jq -r '.warnings[] | select(contains("stopped the program"))' "$1"
}

@test "a started command runs on the recorder with no flag" {
	iotrace --stats -o t.json "${COPY[@]}" 2>stats
	same "$(calls t.json 'map(select(.op == "write")) | length')" 20000
	[ "$(sed -n 's/^iotrace: \([0-9]*\) stops .*/\1/p' stats)" -lt 4000 ]
	same "$(engine)" recorder
}

@test "a flag beats IOTRACE_FAST, and the last flag wins" {
	same "$(engine --no-fast)" stops
	same "$(IOTRACE_FAST=0 engine)" stops
	same "$(IOTRACE_FAST='' engine)" recorder
	same "$(IOTRACE_FAST=0 engine --fast)" recorder
	same "$(IOTRACE_FAST=1 engine --no-fast)" stops
	same "$(engine --fast --no-fast)" stops
	same "$(engine --no-fast --fast)" recorder
}

@test "where the recorder cannot apply, only --fast says so" {
	same "$(engine --no-seccomp)" stops
	same "$(IOTRACE_FAST=1 engine --no-seccomp)" stops
	same "$(engine --inject close:delay_exit=1)" stops
	same "$(engine --fast --no-seccomp)" "iotrace: --fast needs the seccomp filter; using stops instead
stops"
}

@test "lines on a terminal come in turn with the program's own output" {
	local output
	for output in "" "-o -" "-o /dev/tty" --json; do
		# shellcheck disable=SC2086,SC2016
		on_terminal iotrace -qq -e trace=write $output sh -c \
			'i=0; while [ $i -lt 500 ]; do echo own-$i; i=$((i + 1)); done' >screen
		# Each of the program's lines is followed by the call that wrote it.
		same "$(grep -o -E '^own-|write' screen | uniq | wc -l)" 1000
	done
}

@test "a terminal gets stops only for lines of calls, and not with --fast" {
	local case
	for case in "stops -o -" "stops -C -o -" "stops -o /dev/tty" "recorder --fast -o -" \
		"recorder -c" "recorder -o |cat" "recorder -o lines.txt"; do
		# shellcheck disable=SC2086
		on_terminal iotrace ${case#* } -o t.bin true >screen
		same "$(engine_of t.bin) ${case#* }" "$case"
	done
	on_terminal iotrace report -o t.bin -- true >screen
	same "$(engine_of t.bin)" recorder
}

@test "the report says why most calls stopped, alike when live and from the trace" {
	iotrace report --no-fast -o t.bin -o live.json -o live.txt -- "${COPY[@]}"
	iotrace report -o saved.json -o saved.html t.bin
	contains "$(stop_warning live.json)" "100% of the calls stopped the program"
	contains "$(stop_warning live.json)" "leave out --no-fast"
	same "$(stop_warning saved.json)" "$(stop_warning live.json)"
	contains "$(cat live.txt)" "of the calls stopped the program"
	grep -q "of the calls stopped the program" saved.html
}

@test "the reason is the run's own, also in a copy of the trace" {
	iotrace --inject close:delay_exit=1 -o t.bin "${COPY[@]}"
	iotrace replay -o copy.bin t.bin
	iotrace report -o report.json copy.bin
	contains "$(stop_warning report.json)" "injection needs stops"
	on_terminal iotrace -e trace=read,write -qq -o - -o t.bin "${COPY[@]}" >screen
	iotrace report -o report.json t.bin
	contains "$(stop_warning report.json)" "lines went to a terminal"
}

@test "the report says nothing of stops that are few, or cost little" {
	iotrace report -o report.json -- "${COPY[@]}"
	same "$(stop_warning report.json)" ""
	iotrace report --no-fast -o report.json -- true
	same "$(stop_warning report.json)" ""
}
