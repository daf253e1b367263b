#!/usr/bin/env bats
# Attaching to processes that the test has started.
load ../common
load alike

@test "attach shows the blocked call and knows the open files and their offsets" {
	converse sh -c 'exec 5>log; echo before >&5; echo up; read -r _; echo after >&5; echo done; read -r _'
	await_line up
	wait_until has_field "$PROGRAM" State S
	attach -o t.json -p "$PROGRAM"
	contains "$(cat notes)" "blocked: 1 in read"
	wait_until grep -q '"type":"pending".*/stdin"' t.json
	tell
	await_line "done"
	detach
	same "$(marks t.json log 'map(select(.op == "write") | [.offset, .bytes])')" '[[7,6]]'
	same "$(events t.json end length) $(status_field "$PROGRAM" TracerPid)" "1 0"
	same "$(status_field "$PROGRAM" Seccomp_filters)" "$(status_field $$ Seccomp_filters)"
	tell
	wait "$PROGRAM"
}

@test "attach takes every thread, and leaves every thread" {
	start lifecycle busy-threads
	busy=$!
	wait_until has_field "$busy" Threads 45
	attach -o t.json -p "$busy"
	contains "$(cat notes)" "45 threads"
	run ! grep -q $'^TracerPid:\t0' /proc/"$busy"/task/*/status
	detach
	same "$(cat /proc/"$busy"/task/*/status | grep -c $'^TracerPid:\t0')" 45
}

@test "-p NAME finds the program with exactly that name" {
	name=own$$x$RANDOM
	cp "$PROGRAMS/signalled" "$name"
	cp "$name" "${name}2"
	start "./${name}2" listen < <(exec 3>&-; wait_until test ! -e "$name")
	converse "./$name" listen
	await_line listening
	attach -o t.json -p "$name"
	tell
	wait "$TRACER"
	rm "$name"
	same "$(grep -c 'attached to' notes) $(marks t.json last 'map(.pid)')" "1 [$PROGRAM]"
}

@test "a stopped process stays stopped" {
	converse signalled listen
	await_line listening
	kill -STOP "$PROGRAM"
	wait_until has_field "$PROGRAM" State T
	tell
	attach -o t.json -p "$PROGRAM"
	detach
	wait_until has_field "$PROGRAM" State T
	same "$(marks t.json last)" 0
	kill -CONT "$PROGRAM"
	wait "$PROGRAM"
}

@test "a process outlives a killed tracer" {
	converse signalled listen
	await_line listening
	attach -o t.json -p "$PROGRAM"
	kill -KILL "$TRACER"
	wait_until has_field "$PROGRAM" TracerPid 0
	tell
	wait "$PROGRAM"
}

@test "a process whose leader has exited is followed through an exec" {
	converse lifecycle leader-exits waits
	await_line blocked
	attach -o t.json -p "$PROGRAM"
	tell
	wait "$PROGRAM" "$TRACER"
	same "$(marks t.json after-exec 'map(.tid)')" "[$PROGRAM]"
}

@test "children are followed only with -f" {
	for follow in "-f 1" "-T 0"; do
		converse sh -c 'echo up; read -r _; lifecycle after-exec; :'
		await_line up
		attach "${follow% *}" -o t.json -p "$PROGRAM"
		tell
		wait "$PROGRAM" "$TRACER"
		same "$(marks t.json after-exec)" "${follow#* }"
	done
}

@test "a process that is traced already is refused by its tracer's name" {
	converse signalled listen
	await_line listening
	attach -o t.json -p "$PROGRAM"
	run -125 iotrace -p "$PROGRAM"
	contains "$output" "already traced by iotrace"
}

@test "attach does not deadlock with an exec" {
	converse reexec
	for _ in {1..20}; do
		iotrace -q --duration 2ms -o /dev/null -p "$PROGRAM"
	done
	tell
	wait "$PROGRAM"
}

@test "attach and detach at random moments spoil no call" {
	converse signalled brief-waits
	for _ in {1..30}; do
		iotrace -q --duration 2ms -o /dev/null -p "$PROGRAM"
	done
	tell
	wait "$PROGRAM"
}

@test "attach and detach amid forks, execs, signals and kills lose no process" {
	converse chaos 5 0
	for _ in {1..20}; do
		iotrace -f -q --duration 15ms -o /dev/null -p "$PROGRAM"
	done
	tell
	wait "$PROGRAM"
	same "$(cat said)" survived
}

@test "--tree takes the descendants that exist, and plain -p says first that it leaves them out" {
	converse sh -c 'sh -c "(echo up; while :; do echo x >>log; sleep 0.02; done); :"; :'
	await_line up
	middle=$(pgrep -P "$PROGRAM")
	writer=$(pgrep -P "$middle")
	STARTED+=("$middle" "$writer")
	iotrace report --duration 0.1s -p "$PROGRAM" >plain 2>notes
	[[ $(sed -n 2p plain) =~ ^Left\ out\ +[23]\ child\ processes.*--tree ]]
	lacks "$(cat plain)" Verdict
	attach --tree -o t.json -p "$PROGRAM"
	wait_until grep -q '"type":"exec"' t.json
	wait_until grep -q '"name":"write"' t.json
	detach
	same "$(calls t.json 'map(select(.name == "write").pid) | unique')" "[$writer]"
}

@test "--tree from a shell leaves out iotrace and the reader of its output" {
	# shellcheck disable=SC2016
	bash -c 'iotrace report --json --tree --duration 0.1s -p $$ 2>notes | cat >r.json; echo $$ >pid'
	same "$(jq -c '.attached | map(.pid)' r.json)" "[$(cat pid)]"
}

@test "one id of a list that has exited is a warning" {
	converse signalled listen
	await_line listening
	gone=$(sh -c 'echo $$')
	run -0 iotrace --duration 50ms -o t.json -p "$gone,$PROGRAM"
	contains "$output" "cannot attach to $gone: no such process; going on"
	same "$(events t.json end length)" 1
	run -125 iotrace --duration 50ms -p "$gone"
}

@test "--duration frees the process while the reader stalls, and the reader still gets all" {
	converse sh -c 'echo up; while :; do echo x >/dev/null; done'
	await_line up
	mkfifo go
	attach --duration 1s --json -o '|cat go; cat >t.json' -p "$PROGRAM"
	wait_until has_field "$PROGRAM" TracerPid 0
	: >go
	wait "$TRACER"
	same "$(events t.json end length)" 1
}
