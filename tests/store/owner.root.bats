#!/usr/bin/env bats
load ../common

@test "a trace that belongs to another user needs --force" {
	[ "$(id -u)" = 0 ] || cannot_run "only root can give a file away"
	mkdir run
	iotrace -o run/t.bin cat /dev/null
	chown nobody run/t.bin
	for trace in run/t.bin run; do
		run -1 iotrace replay "$trace"
		contains "$output" "belongs to another user"
		run -0 iotrace replay --force "$trace"
		contains "$output" '"/dev/null"'
	done
}
