#!/usr/bin/env bats
# --format strace and strace's other options, held to this system's strace.

load ../common
load exact

setup() {
	common_setup
	need strace
	make_project
}

# same_shape OPTION... COMMAND...: the same bytes on stderr and in a file, but for digits.
same_shape() {
	local tracer

	for tracer in strace 'iotrace --format strace'; do
		{ $tracer -q "$@" 2>&1 && $tracer -o file "$@" && cat file; } |
			sed -E 's/[0-9]/0/g; s/^0+ +/PID /; s/pid +0+/pid/; s/0+</PID</' >"${tracer%% *}.txt"
	done
	contains "$(cat strace.txt)" 'chdir('
	diff strace.txt iotrace.txt
}

@test "tar's file is strace's" {
	tar_is_exact
	tar_is_exact -y
}

@test "git's file is strace's" {
	git_is_exact
}

@test "a parallel build's file is strace's" {
	build_is_exact
}

@test "a threaded program's file is strace's" {
	threads_are_exact
}

@test "pids, names, numbers and times start and end a line as in strace" {
	for line in '' -f '-f -Y' '-n' '--timestamps=ms -r' '--timestamps=unix,ns --syscall-times=ms' \
		'--timestamps=precision:s,format:unix --relative-timestamps=ns --syscall-times=s'; do
		read -r -a words <<<"$line"
		same_shape "${words[@]}" -a 0 -e chdir,exit_group -e signal=none sh -c 'cd /; (cd /); cd /'
	done
}

@test "results are aligned as in strace, also after a call that blocked" {
	mkfifo fifo
	start iotrace --format strace -P fifo -e openat -a 60 -qq -o ours cat fifo
	wait_until grep -qs openat ours
	: >fifo
	wait $!
	start strace -P fifo -e openat -a 60 -qq -o theirs cat fifo
	: >fifo
	wait $!
	diff theirs ours
}

@test "a saved trace gives the same exact lines" {
	iotrace -f -o t.bin -e trace=all sh -c 'cat project/a.c | wc'
	iotrace replay --format strace -o lines t.bin
	grep -E '^[0-9]+ +clone\(child_stack=NULL, flags=.*SIGCHLD, child_tidptr=0x' lines
	lacks "$(cat lines)" "<$PWD"
}

@test "--always-show-pid and --decode-fds=none apply to the usual lines too" {
	run -0 iotrace --always-show-pid --decode-fds=none -a 0 -e close true
	[[ ${lines[0]} =~ ^\[pid\ +[0-9]+\]\ close\([0-9]+\)\ =\ 0$ ]]
}

@test "--syscall-limit ends the trace, and the program runs on" {
	run -3 iotrace --syscall-limit 2 -e chdir -o lines -o t.bin sh -c 'cd /; cd /usr; cd /etc; exit 3'
	same "$(cut -d '"' -f 2 lines | xargs)" '/ /usr'
	iotrace replay t.bin | diff lines -
	start sh -c 'while cd /; do :; done'
	iotrace --syscall-limit 5 -e chdir -o lines -p $!
	same "$(grep -c 'chdir.*= 0' lines)" 5
	kill -0 $!
}

@test "--syscall-limit does not hold the program until the output's command has ended" {
	iotrace --syscall-limit 2 -o '|cat >lines; until [ -e finished ]; do sleep 0.02; done' sh -c ': >finished'
	same "$(wc -l <lines)" 2
}

has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

@test "--kill-on-exit takes the command's children with a killed iotrace" {
	start iotrace -f --kill-on-exit -o lines sh -c 'sleep 999 & echo $! >pid; wait'
	wait_until test -s pid
	STARTED+=("$(cat pid)")
	kill -KILL $!
	wait_until has_ended "$(cat pid)"
}

@test "-P matches a name as the program wrote it, and says when it matched nothing" {
	run -0 iotrace -o lines -P numbers -P absent sh -c 'cd project/sub; : <numbers; : <link'
	same "$(grep -c '"numbers"' lines)" 1
	contains "$output" '-P absent matched none'
	lacks "$output" '-P numbers'
}

@test "strace's names for the table's columns and for stacks are taken" {
	run -0 iotrace -c -S time-total true
	contains "$output" total
	run -0 iotrace --format strace --stack-trace --stack-trace-frame-limit=1 -e chdir -qq sh -c 'cd /'
	same "${#lines[@]}" 3
	same "${lines[2]}" ' > too many stack frames'
}

@test "-i shows strace's addresses, with and without stops and from a saved trace" {
	need setarch
	work=(dd if=project/sub/numbers of=/dev/null bs=10 status=none)
	setarch -R strace -i -e read,exit_group -o theirs "${work[@]}"
	for engine in --no-fast --fast; do
		setarch -R iotrace "$engine" --format strace -i -e read,exit_group -o ours "${work[@]}"
		diff <(cut -d '(' -f 1 theirs) <(cut -d '(' -f 1 ours)
	done
	iotrace -i -o lines -o t.bin "${work[@]}"
	iotrace replay -i t.bin | diff lines -
}

@test "a child's times follow its status, in strace's format only" {
	iotrace -o t.bin -o lines sh -c '(exit 3); :'
	contains "$(cat lines)" 'si_status=3}'
	contains "$(iotrace replay --format strace t.bin)" 'si_status=3, si_utime='
}

@test "--argv0 renames the command" {
	# shellcheck disable=SC2016 # the traced shell expands it
	same "$(iotrace -o lines --argv0 other sh -c 'echo $0')" other
}
