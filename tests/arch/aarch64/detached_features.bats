#!/usr/bin/env bats
# --fast -p on processors with BTI, pointer authentication and SVE.
load ../../common
load ../../capture/detached

serve_own() {
	converse served_aarch64 "$@"
	await_line up
}

has_feature() { grep -qw "$1" /proc/cpuinfo || cannot_run "the processor has no $1"; }

# survives_signals SCENARIO: no write is lost or doubled.
survives_signals() {
	serve_own "$1"
	attach_fast
	step 1
	leave
	same "$(grep -c '"name":"write".*/out".*"bytes":1' trace.json)" "$(sed -n 's/^wrote //p' said)"
	lacks "$(<notes)" "stays"
}

@test "signals find a guarded page and signed return addresses as they do untraced" {
	has_feature bti
	survives_signals guarded
}

@test "signal frames with the widest SVE registers spoil nothing" {
	has_feature sve
	survives_signals wide-frames
}

@test "a thread that computes with SVE keeps its registers" {
	has_feature sve
	serve_own computes
	attach_fast
	tell
	wait_until grep -q S go
	leave
	contains "$(<notes)" "none of its threads can be interrupted"
	printf go | dd of=go conv=notrunc status=none
	await_line kept
}
