#!/usr/bin/env bats
# Job control on a real terminal. terminal.py holds what is typed and expected.
load ../common
load alike

on_terminal() {
	for prefix in "" "iotrace -q -o t.txt" "iotrace -f --no-seccomp -o t.txt"; do
		# shellcheck disable=SC2086
		python3 -S "$TESTS/capture/terminal.py" "$1" $prefix 3>&-
	done
}

@test "Ctrl-C kills the command" {
	on_terminal interrupt
	contains "$(tail -n 1 t.txt)" "killed by SIGINT"
}

@test "Ctrl-C runs a handler once" { on_terminal handlers; }
@test "Ctrl-Z and fg stop and continue a pipeline" { on_terminal suspend; }
@test "a background job stops when it reads the terminal" { on_terminal background; }
@test "a stopped job can be killed" { on_terminal kill_stopped; }
@test "a shell under iotrace controls its own jobs" { on_terminal inner_shell; }
@test "closing the terminal hangs up the command" { on_terminal hang_up; }

@test "an editor suspends itself and resumes" {
	need vim
	on_terminal editor
}
