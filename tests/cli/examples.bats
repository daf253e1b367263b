#!/usr/bin/env bats
# The commands in the guide, the README and the help work as they are printed.

load ../common

setup() {
	common_setup
	cp "$TESTS/programs/logger.c" app.c
	cc -g -o app app.c
}

# task HEADING: runs that section's commands in one shell, which a failing one ends.
task() {
	sed -n "/^## $1\$/,/^## /s/^\\$ //p" "$SOURCE_DIR/docs/guide.md" |
		sed -e "s/-p 4242/-p ${2:-4242}/" -e '/--fail-on/s/$/ || echo "status $?"/' >commands
	[ -s commands ]
	run sh -e -x commands
}

# Runs the lines of standard input that need no process to attach to.
run_lines() {
	grep -v -e ' -p ' >commands
	sh -e -x commands </dev/null
}

@test "every task of the guide has a test here" {
	same "$(sed -n 's/^## //p' "$SOURCE_DIR/docs/guide.md")" \
		"$(sed -n "s/^\ttask '\([^']*\)'.*/\1/p" "$BATS_TEST_FILENAME")"
}

@test "the guide finds where a start's time goes" {
	need python3
	task 'A slow start'
	same "$status" 0
	contains "$output" "calls of the loader and the runtime"
	contains "$output" " DIR"
}

@test "the guide finds where a config file was looked for" {
	need git
	task 'A command that fails'
	contains "$output" "\"$HOME/.gitconfig\", R_OK) = -1 ENOENT"
	lacks "$output" ld.so
}

@test "the guide finds the line that writes a file" {
	task 'Who writes this file'
	same "$status" 0
	contains "$output" "app(log_line+0x"
	contains "$output" "log_line (app.c:$(grep -n fflush app.c | cut -d : -f 1))"
}

@test "the guide lists what a program touched" {
	task 'Everything that it touched'
	same "$status" 0
	contains "$output" "$PWD/app.log"
	grep -qx "$PWD/app" inputs.txt
}

@test "the guide finds the lock that a process hangs on" {
	need flock
	exec {lock}>app.lock
	flock "$lock"
	start flock app.lock true
	wait_until grep -q -e "-> FLOCK .* $! " /proc/locks
	task 'A hung process' "$!"
	same "$status" 0
	contains "$output" "<$PWD/app.lock>, LOCK_EX <unfinished ...>"
	kill -0 "${STARTED[0]}"
}

@test "the guide looks at a server with its worker" {
	mkfifo never
	start sh -c 'cat never & echo $! >worker; wait'
	local server=$!
	wait_until test -s worker
	STARTED+=("$(cat worker)")
	task 'A running server' "$server"
	same "$status" 0
	contains "$output" " in 2 processes"
}

@test "the guide makes a page" {
	task 'A stall in a long run'
	same "$status" 0
	grep -q app.log run.html
}

@test "the guide finds and fixes an fsync storm" {
	need sqlite3
	{ echo 'create table t(x);' && seq -f 'insert into t values(%g);' 30; } >load.sql
	task 'An fsync storm'
	same "$status" 0
	contains "$output" "Fixed  sync-storm"
}

@test "the guide records in a container and reads outside it" {
	unshare -Urpf --mount-proc true || cannot_run "user namespaces are not allowed"
	task 'Inside a container'
	same "$status" 0
	contains "$output" small-writes
	contains "$(iotrace report inside.bin)" "from log_line (app.c:"
}

@test "the guide merges the ranks of an MPI job" {
	need mpirun
	export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader \
		OMPI_MCA_oob_tcp_if_include=lo TMPDIR=$BATS_TEST_TMPDIR
	task 'An MPI job'
	same "$status" 0
	same "$(grep -c -E ':[0-9]+ app$' <<<"$output")" 2
}

@test "the guide's gate fails on a finding, and passes an unchanged program" {
	task 'A CI gate'
	same "$status" 0
	contains "$output" "--fail-on: small-writes from log_line"
	contains "$output" $'\nstatus 1'
}

@test "the commands in the README and those for users of strace run" {
	# shellcheck disable=SC2016
	{
		sed -n -E '/^```/,/^```/s/^(\$ )?(iotrace )/\2/p' "$SOURCE_DIR/README.md"
		grep -o '`iotrace [^`]*`' "$SOURCE_DIR/docs/strace.md" | tr -d '`'
	} | run_lines
	[ -s calls.json ]
}

@test "the examples of --help run" {
	iotrace -o old.bin -o new.bin ./app
	for command in '' replay report compare; do
		iotrace ${command:+"$command"} --help | sed -n '2,/^$/s/^  //p' |
			sed 's/  .*//'
	done | run_lines
	[ -s report.html ]
}
