#!/usr/bin/env bats
# Signals to the program, and to iotrace.
load ../common
load alike

pipe_reads() {
	calls "$1" 'map(select(.name == "read" and .kind == "pipe") | .errno // .ret)'
}

@test "every signal is delivered once" {
	alike "" signalled each
	same "$(events trace.json signal 'group_by(.signal) | map(length) | [length, unique]')" '[60,[2]]'
}

@test "the program gets its own breakpoint" {
	alike TRAP signalled breakpoint
}

@test "a storm of signals loses and repeats neither a signal nor a call" {
	alike "300 signals, 300 bytes" signalled storm
	for trace in trace.json plain.json; do
		same "$(marks $trace handler)" 300
		same "$(pipe_reads $trace | jq -c '[length, add]')" '[301,300]'
	done
}

@test "a restarted call is one event" {
	alike read signalled restarted
	same "$(pipe_reads trace.json) $(pipe_reads plain.json)" '[1] [1]'
}

@test "an interrupted call shows EINTR" {
	alike EINTR signalled interrupted
	same "$(pipe_reads trace.json) $(pipe_reads plain.json)" '["EINTR"] ["EINTR"]'
}

@test "a call that restarts on another file shows that file" {
	alike read signalled swapped
	same "$(marks trace.json data 'map(select(.name == "read") | [.offset, .bytes])')" '[[0,1]]'
}

@test "a parent sees its child stop and continue, and restart_syscall is followed" {
	alike "" signalled stop-and-continue
	iotrace -f -e trace=%wait -o t.json signalled stop-and-continue
	same "$(calls t.json 'map(.ret)')" '[1]'
}

@test "iotrace ends with the command's status, or dies of its signal without a core" {
	run -3 iotrace -o /dev/null sh -c 'exit 3'
	for signal in KILL TERM SEGV PIPE; do
		same "$(python3 -S -c '
import os, resource, signal, sys
resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, setsigdef=[signal.SIGPIPE])
status = os.waitpid(child, 0)[1]
print(signal.Signals(os.WTERMSIG(status)).name, os.WCOREDUMP(status))' \
			iotrace -o /dev/null sh -c "ulimit -c 0; kill -$signal \$\$")" "SIG$signal False"
	done
}

@test "a signal to iotrace reaches the command once" {
	converse iotrace -o t.json signalled listen
	await_line listening
	for signal in INT TERM HUP QUIT ALRM; do
		kill "-$signal" "$PROGRAM"
		await_line "$signal"
	done
	tell
	wait "$PROGRAM"
	same "$(xargs <said)" "listening INT TERM HUP QUIT ALRM"
}

@test "a signal to the process group reaches the command once" {
	converse setsid iotrace -o t.json signalled listen
	await_line listening
	kill -TERM -- "-$PROGRAM"
	await_line TERM
	# Signals are passed on in order, so a second TERM would come before this one.
	kill -ALRM "$PROGRAM"
	await_line ALRM
	tell
	wait "$PROGRAM"
	same "$(xargs <said)" "listening TERM ALRM"
}

@test "a signal to the process group is not repeated by an iotrace that was held up" {
	converse setsid iotrace -o t.json signalled listen
	await_line listening
	kill -STOP "$PROGRAM"
	wait_until has_field "$PROGRAM" State T
	kill -TERM -- "-$PROGRAM"
	sleep 0.25 # the hold-up
	kill -CONT "$PROGRAM"
	await_line TERM
	# Of two pending signals, the lower would be taken first.
	wait_until has_field "$PROGRAM" ShdPnd 0000000000000000
	kill -ALRM "$PROGRAM"
	await_line ALRM
	tell
	wait "$PROGRAM"
	same "$(xargs <said)" "listening TERM ALRM"
}

@test "the command's end does not cancel a SIGSTOP to iotrace" {
	# shellcheck disable=SC2016
	converse iotrace -o t.txt sh -c 'echo $$ >pid; echo up; read -r _'
	await_line up
	tracer=$(status_field "$(cat pid)" TracerPid)
	kill -STOP "$PROGRAM"
	wait_until has_field "$PROGRAM" State T
	tell
	wait_until is_gone "$tracer"
	has_field "$PROGRAM" State T
	kill -CONT "$PROGRAM"
	wait "$PROGRAM"
}

@test "TERM, INT and HUP end the command, and the trace is whole" {
	for signal in TERM INT HUP; do
		converse env --default-signal iotrace -o "$signal.bin" sh -c 'echo up; exec cat'
		await_line up
		kill "-$signal" "$PROGRAM"
		await_status "$PROGRAM"
		same "$status" $((128 + $(kill -l "$signal")))
		iotrace replay "$signal.bin" >text
		contains "$(tail -n 1 text)" "killed by SIG$signal"
	done
}

@test "the command inherits dispositions, mask, limits, environment and fds" {
	given() {
		(
			ulimit -Sn 200
			env -i A=1 PATH="$PATH" env --ignore-signal=CHLD,PIPE,INT --block-signal=USR1,TERM \
				"$@" 9</dev/null <&-
		)
	}
	for command in "grep -E ^Sig(Blk|Ign|Cgt)|Umask|Cpus_allowed: /proc/self/status" \
		"cat /proc/self/limits" env "ls /proc/self/fd"; do
		read -ra words <<<"$command"
		expected=$(given "${words[@]}")
		same "$(given iotrace -f -o t.bin -o t.json "${words[@]}")" "$expected"
		same "$(given iotrace --no-seccomp -o '|cat >/dev/null' "${words[@]}")" "$expected"
	done
}

@test "-E sets and unsets variables" {
	# shellcheck disable=SC2016
	same "$(B=2 iotrace -o /dev/null -E A=1 -E B sh -c 'echo "$A ${B-unset}"')" "1 unset"
}
