#!/usr/bin/env bats
# Under kernel.yama.ptrace_scope=1, which only the emulated machine is free to set.
load ../../common

@test "under Yama a command is traced, and so are its orphans" {
	same "$(cat /proc/sys/kernel/yama/ptrace_scope)" 1
	mkfifo go
	# With -z a call has one line, however long it takes.
	iotrace -f -z -o text sh -c '( (read -r _ <go; echo orphaned >out) & ); echo >go'
	contains "$(cat text)" 'out>, "orphaned\n", 9)'
}

@test "under Yama an attach is refused with the setting's name" {
	start sleep 100
	run -125 iotrace -p "$!"
	contains "$output" "kernel.yama.ptrace_scope is 1"
}
