#!/usr/bin/env bats
# What is left when the command, the trace or the tracer ends.
load ../common
load alike

# A daemon that writes its id, waits to be told, and then does I/O.
# shellcheck disable=SC2016
DAEMON='setsid sh -c "echo \$\$ >pid; read -r _ <go; cat /etc/passwd >copy" </dev/null >/dev/null 2>&1 3>&- &'

setup() {
	common_setup
	mkfifo go
}

await_daemon() {
	wait_until test -s pid
	daemon=$(cat pid)
	STARTED+=("$daemon")
}

daemon_works() {
	local tracer
	await_daemon
	tracer=$(status_field "$daemon" TracerPid)
	echo >go
	wait_until is_gone "$daemon"
	cmp copy /etc/passwd
	wait_until is_gone "$tracer"
}

@test "a daemon holds up neither iotrace nor a pipeline, and the tracer goes with it" {
	iotrace sh -c "$DAEMON" 2>&1 3>&- | cat >text
	contains "$(cat text)" "exited with 0"
	daemon_works
}

@test "without seccomp a daemon is not traced at all" {
	iotrace --no-seccomp -o t.txt sh -c "$DAEMON"
	await_daemon
	same "$(status_field "$daemon" TracerPid)" 0
	daemon_works
}

@test "-f waits for a daemon" {
	start iotrace -f -o t.json sh -c "$DAEMON"
	daemon_works
	wait "${STARTED[0]}"
	same "$(marks t.json copy 'map(select(.op == "open")) | length')" 1
}

@test "-f leaves a daemon working when interrupted, and says so in the trace" {
	for engine in -q --no-seccomp; do
		rm -f pid copy
		start iotrace -f "$engine" -o t.json sh -c "$DAEMON"
		front=$!
		await_daemon
		wait_until grep -q '"type":"exit"' t.json
		kill -TERM "$front"
		wait "$front"
		same "$(events t.json gap 'map(.count)') $(events t.json end length)" "[1] 1"
		daemon_works
		rm t.json
	done
}

@test "report ends with the command" {
	iotrace report -- sh -c "$DAEMON" >report.txt 3>&-
	daemon_works
}

# The output cannot be closed until the daemon has done its work.
@test "a daemon works while the outputs wait for their reader" {
	local way
	for way in -q 'report --json' '--duration 1h'; do
		rm -f pid copy
		# shellcheck disable=SC2086
		start iotrace $way -o '|cat >seen; : >closing; until [ -s copy ]; do sleep 0.02; done' \
			-- sh -c "$DAEMON"
		front=$!
		wait_until test -e closing
		daemon_works
		wait "$front"
		[ -s seen ]
		rm closing
	done
}

@test "a command runs on while the command of a failed output has yet to end" {
	run -125 iotrace -o '|exec <&-; until [ -e finished ]; do sleep 0.02; done' sh -c \
		'dd if=/dev/zero of=out bs=1 count=5000 status=none; : >finished'
	contains "$output" "Broken pipe"
}

@test "a daemon survives an output that fails at the very end" {
	run -125 iotrace -q -e trace=fsync --format binary -o /dev/full sh -c "$DAEMON"
	daemon_works
}

@test "a full disk is reported once, and the command runs on" {
	for engine in -q --no-seccomp; do
		run -125 iotrace -f "$engine" -o /dev/full sh -c \
			'dd if=/dev/zero of=out bs=1 count=3000 status=none; cp out copy'
		same "${#lines[@]}" 1
		contains "$output" "No space left"
		same "$(stat -c %s copy)" 3000
		rm copy
	done
}

@test "a closed pipe is reported once, and the command runs on" {
	run -125 iotrace -o '|true' dd if=/dev/zero of=out bs=1 count=5000 status=none
	same "${#lines[@]}" 1
	same "$(stat -c %s out)" 5000
}

@test "--duration ends the trace and not the command" {
	for engine in -f --no-seccomp; do
		converse iotrace "$engine" --duration 50ms -o "t$engine.json" signalled listen
		await_line listening
		wait_until grep -qs '"type":"end"' "t$engine.json"
		kill -TERM "$PROGRAM"
		await_line TERM
		tell
		wait "$PROGRAM"
		same "$(marks "t$engine.json" last)" 0
	done
}

@test "a signal reaches the command though iotrace has yet to learn that the trace has ended" {
	# shellcheck disable=SC2016
	converse iotrace --no-seccomp --duration 50ms -o t.json sh -c 'kill -STOP $PPID; exec signalled listen'
	await_line listening
	wait_until grep -q '"type":"end"' t.json
	wait_until has_field "$PROGRAM" State T
	kill -TERM "$PROGRAM"
	kill -CONT "$PROGRAM"
	await_line TERM
	tell
	wait "$PROGRAM"
	same "$(xargs <said)" "listening TERM"
}

@test "a killed tracer takes the tasks with its filter along" {
	converse iotrace -o t.txt sh -c "$DAEMON exec cat" 2>notes
	await_daemon
	kill -KILL "$(status_field "$daemon" TracerPid)"
	await_status "$PROGRAM"
	same "$status" 125
	contains "$(cat notes)" "was killed"
	wait_until is_gone "$daemon"
}

@test "without a filter the command outlives a killed tracer" {
	# shellcheck disable=SC2016
	converse iotrace --no-seccomp -o t.txt sh -c 'echo $$ >pid; echo up; read -r _; echo fine'
	await_line up
	kill -KILL "$(status_field "$(status_field "$(cat pid)" TracerPid)" Tgid)"
	tell
	await_status "$PROGRAM"
	same "$status $(tail -n 1 said)" "125 fine"
}

@test "SIGKILL to iotrace kills the command and spares a daemon" {
	converse iotrace -o t.txt sh -c "$DAEMON echo \$\$; exec cat"
	await_daemon
	wait_until test -s said
	kill -KILL "$PROGRAM"
	wait_until is_gone "$(cat said)"
	daemon_works
}

@test "the command's stdout ends when the command closes it" {
	iotrace -o t.txt sh -c 'exec >&-; read -r _ <go' | {
		cat
		echo >go
	}
	contains "$(tail -n 1 t.txt)" "exited with 0"
}

@test "a signal ends iotrace while it waits for an output's reader" {
	mkfifo unread
	start iotrace -o unread touch ran
	front=$!
	wait_until pgrep -P "$front"
	kill -TERM "$front"
	await_status "$front"
	same "$status" 125
	[ ! -e ran ]
}
