#!/usr/bin/env bats
# --fast -p: what it sees, what it leaves, and what happens without the tracer.
# shellcheck disable=SC2030,SC2031 # each test has a TRACER of its own
# shellcheck disable=SC2034 # detached.bash reads OPTIONS
load ../common
load detached

@test "hot calls are recorded while no thread is seized, and a detach leaves nothing" {
	serve writes
	before=$(fingerprint "$PROGRAM")
	attach_fast
	[ "$(grep -c r-xp "/proc/$PROGRAM/maps")" -gt "$(grep -c r-xp <<<"$before")" ]
	step 1
	leave
	wrote out 2000
	at_least 95
	same "$(gaps)" '[]'
	same "$(fingerprint "$PROGRAM")" "$before"
	step 2
}

@test "calls that are not wanted never reach the tracer" {
	serve unwanted
	attach_fast
	step 1
	leave
	[ "$(stops notes)" -lt 100 ]
}

@test "threads, forks and execs are followed" {
	serve family
	attach_fast -f
	step 1
	leave
	wrote thread 2000
	wrote child 2000
	wrote program 20000
	same "$(events trace.json spawn length) $(events trace.json exec length) $(gaps)" '3 1 []'
	same "$(events trace.json exit 'map(.status)')" '[0,0,0]'
	at_least 90
}

@test "a thread that ends in musl's clone is a gap, and does not keep the recorder in" {
	need musl-gcc
	musl-gcc -static -D_GNU_SOURCE -O2 -idirafter /usr/include -idirafter "/usr/include/$HOSTTYPE-linux-gnu" \
		-o program "$TESTS/programs/served.c"
	converse ./program clones
	await_line up
	before=$(fingerprint "$PROGRAM")
	attach_fast
	step 1
	leave
	wrote clone 2000
	same "$(jq -s 'map(select(.type == "exit" or .reason == "the thread has ended unseen")) | length' trace.json)" 1
	same "$(fingerprint "$PROGRAM")" "$before"
}

@test "children forked meanwhile are left clean, whether they are followed or not" {
	serve forks
	before=$(fingerprint "$PROGRAM")
	attach_fast
	step 1
	leave
	attach_fast -f
	step 2
	mapfile -t children < <(sed -n 's/^child //p' said)
	wait_until is_detached "${children[1]}"
	leave
	for child in "${children[@]}"; do
		same "$(fingerprint "$child")" "$before"
	done
}

@test "--tree takes the children that run already" {
	serve forks
	step 1
	child=$(sed -n 's/^child //p' said)
	before=$(fingerprint "$child")
	attach_fast --tree
	wait_until is_detached "$child"
	kill -KILL "$child"
	wait_until grep -q '"type":"exit"' trace.json
	leave
	same "$(events trace.json exit 'map([.pid, .signal])')" "[[$child,\"SIGKILL\"]]"
	same "$(fingerprint "$PROGRAM")" "$before"
}

@test "a library that comes later is patched, each time that it is loaded" {
	serve plugin "$BUILD_DIR/tests/programs/served_plugin.so"
	attach_fast
	step 1
	step 2
	leave
	wrote out 40000
	at_least 90
	same "$(gaps)" '[]'
}

@test "sites are patched at a page's start, beside short padding, and where a call's bytes look like a branch to them" {
	[ "$HOSTTYPE" = x86_64 ] || skip "only x86 code has to make room for a jump"
	for form in page padding lookalike; do
		cc -shared -o "$form.so" -x assembler-with-cpp "-D$form" - <<-'END'
			.globl put
			.balign 4096
			#if defined page
			.fill 4096 - 5, 1, 0x90
			put: .cfi_startproc; mov $1, %eax; syscall; ret
			#elif defined padding
			.fill 256, 1, 0x90
			put: .cfi_startproc; xor %eax, %eax; inc %eax; syscall; ret; nop; nop
			.byte 0x0f, 0x1f, 0x80, 0, 0, 0, 0
			#else
			.fill 256, 1, 0x90
			put: .cfi_startproc; mov $1, %eax; syscall; ret
			.byte 0xe8, 0x70, -6, 0, 0
			#endif
			.fill 256, 1, 0x90
			.cfi_endproc
			.section .note.GNU-stack, "", @progbits
		END
		rm -f out
		serve plugin "$PWD/$form.so"
		attach_fast
		step 1
		leave
		lacks "$(cat notes)" "stays out"
		wrote out 20000
	done
}

@test "a process that generates a system call returns to stops, and iotrace says why" {
	serve generates protects
	attach_fast
	step 1
	leave
	contains "$(cat notes)" "stays out of $PROGRAM (served): it makes system calls from code that it has generated"
	wrote out 2000
}

@test "so does one whose generated call takes its number from a register" {
	serve generates protects by-register
	attach_fast
	step 1
	leave
	contains "$(cat notes)" "from code that it has generated"
	wrote out 2000
}

@test "a program that makes its code writable finds it unpatched" {
	serve rewrites
	attach_fast
	step 1
	leave
	contains "$(cat notes)" "it rewrites its own code"
	wrote out 4000
}

@test "calls that are missed all the same are a gap" {
	serve generates writable
	attach_fast
	step 1
	leave
	seen=$(marks trace.json out 'map(select(.op == "write")) | length')
	same "$(events trace.json gap "map(.count) | add + $seen | . >= 1998 and . <= 2000")" true
	contains "$(gaps)" "a system call has appeared in generated code"
}

@test "the program sees its own signal handlers, and the trace its signals" {
	serve handlers
	attach_fast
	step 1
	step 2
	step 3
	leave
	step 4
	same "$(marks trace.json first) $(marks trace.json second)" "2 1"
	same "$(events trace.json signal 'map(.signal)')" '["SIGUSR1","SIGUSR1","SIGUSR1"]'
}

@test "a handler that runs once leaves its own flags behind" {
	serve one-shot
	attach_fast
	step 1
	leave
	step 2
}

@test "a call is seen that restarts after a handler that was running at the attach" {
	serve lingers
	wait_until has_field "$PROGRAM" State S
	kill -USR1 "$PROGRAM"
	await_line handling
	attach_fast
	touch go
	tell
	wait "$TRACER"
	same "$(calls trace.json 'map(select(.name == "read").ret)') $(gaps)" '[1] []'
}

# A thread blocks all signals until it has its answer.
sleeps_or_has_ended() {
	is_gone "$PROGRAM" || [[ $(cat "/proc/$PROGRAM/status") == *"(sleeping)"*$'SigBlk:\t000'* ]]
}

@test "a sleep goes on though its thread is stopped while it asks the tracer about it" {
	serve sleeps
	wait_until has_field "$PROGRAM" State S
	start env LD_PRELOAD="$KILLER_LIBRARY" ASAN_OPTIONS=verify_asan_link_order=0 STOP_AFTER_DETACH=1 \
		iotrace --fast -o trace.json -p "$PROGRAM"
	TRACER=$!
	wait_until has_field "$TRACER" State T
	wait_until has_field "$PROGRAM" SigBlk fff
	wait_until has_field "$PROGRAM" State S
	kill -STOP "$PROGRAM"
	wait_until has_field "$PROGRAM" State T
	kill -CONT "$PROGRAM" "$TRACER"
	wait_until sleeps_or_has_ended
	run ! is_gone "$PROGRAM"
}

@test "a signal that comes while the threads are held ends an epoll_wait" {
	wake_at_requests epoll 31
}

@test "a signal at any step of a plain attach and detach ends an epoll_wait" {
	ENGINE=--no-fast wake_at_requests epoll 1
}

@test "so it does if the detach follows the attach at once" {
	ENGINE=--no-fast DURATION=1us wake_at_requests epoll 1
}

@test "an ignored signal wakes no thread while another is seized or let go" {
	serve two-waits
	for engine in --no-fast --fast; do
		ENGINE=$engine disturbed -1 NUDGE="$PROGRAM"
		wait_until sleeps_or_has_ended
		run ! is_gone "$PROGRAM"
	done
}

@test "an ignored signal wakes no other thread while one asks the tracer" {
	serve beside-wait
	attach_fast
	kill -STOP "$TRACER"
	wait_until has_field "$TRACER" State T
	tell
	wait_until has_field "$PROGRAM" SigBlk fff
	kill -WINCH "$PROGRAM"
	kill -CONT "$TRACER"
	wait_until has_done_or_ended
	contains "$(cat said)" "done 1"
	leave
	run ! is_gone "$PROGRAM"
}

@test "a program that discards its patched pages returns to stops" {
	serve discards
	attach_fast
	step 1
	leave
	contains "$(cat notes)" "it discards pages of its own code"
	wrote out 4000
}

@test "many threads, busy and idle, are held and let go without a lost call" {
	serve pool
	before=$(fingerprint "$PROGRAM")
	attach_fast
	step 1
	leave
	wrote out 2000
	same "$(gaps)" '[]'
	same "$(fingerprint "$PROGRAM")" "$before"
}

@test "threads that come later get lanes" {
	serve crowd
	attach_fast
	step 1
	leave
	same "$(marks trace.json crowd 'map(select(.op == "write")) | length') $(gaps)" '24000 []'
	at_least 90
}

@test "a dead tracer is not waited for, and what it leaves fits under a later limit" {
	serve limits
	IOTRACE_PATIENCE=60s attach_fast -k
	kill_tracer
	began=$SECONDS
	step 1
	[ $((SECONDS - began)) -lt 59 ]
}

@test "after a kill, signals at any instruction need no call that a later filter forbids" {
	serve hailed 1500 filtered
	attach_fast
	kill_tracer
	step 1
	attach --fast -o trace.json -p "$PROGRAM"
	wait_until grep -q "stays in" notes
	detach
	step 2
}

@test "plain -p is refused beside --fast, and removes what a killed one has left" {
	serve writes
	before=$(fingerprint "$PROGRAM")
	attach_fast
	run ! iotrace -o other.json -p "$PROGRAM"
	contains "$output" "already traced by iotrace ($TRACER)"
	kill_tracer
	attach -k -o trace.json -p "$PROGRAM"
	wait_until lacks_recorder "$PROGRAM"
	step 1
	detach
	wrote out 2000
	same "$(marks trace.json out 'map(any(.stack[]; .func == "write_bytes")) | unique')" '[true]'
	same "$(fingerprint "$PROGRAM")" "$before"
}

@test "signals at any instruction, alone and nested, find the program's own code and stack" {
	serve hailed 1500
	before=$(fingerprint "$PROGRAM" | grep -v Sig)
	attach_fast
	step 1
	leave
	wrote out "$(sed -n 's/^wrote //p' said)"
	same "$(events trace.json signal length) $(gaps)" "$(calls trace.json 'map(select(.name == "faccessat")) | length') []"
	same "$(fingerprint "$PROGRAM" | grep -v Sig)" "$before"
}

@test "a fault kills the program as it does untraced" {
	serve crashes
	attach_fast
	tell
	wait "$TRACER"
	await_status "$PROGRAM"
	same "$status $(events trace.json signal 'map(.signal)')" '139 ["SIGSEGV"]'
}

@test "a stopped tracer lets the program run on, leaves a gap, and records again" {
	unset IOTRACE_PATIENCE
	serve writes
	before=$(fingerprint "$PROGRAM")
	attach_fast
	kill -STOP "$TRACER"
	step 1
	step 2
	kill -CONT "$TRACER"
	wait_until grep -q '"type":"gap"' trace.json
	wait_until is_detached "$PROGRAM"
	step 3
	leave
	same "$(gaps | jq -c unique)" '["the process ran on unrecorded, since iotrace did not keep up"]'
	# A busy machine may cause another pause, but never a wrong offset.
	same "$(marks trace.json out 'map(select(.op == "write").offset) | . == [range(4000; 4000 + length)]')" true
	[ "$(gaps | jq length)" != 1 ] || same "$(marks trace.json out 'map(select(.op == "write")) | length')" 2000
	same "$(fingerprint "$PROGRAM")" "$before"
}

@test "a vfork child that is found after a pause does not take its parent's recorder away" {
	unset IOTRACE_PATIENCE
	serve vforks
	attach_fast
	kill -STOP "$TRACER"
	tell
	await_line child
	kill -CONT "$TRACER"
	wait_until grep -q '"type":"gap"' trace.json
	child=$(grep -lsx "PPid:.$PROGRAM" /proc/[0-9]*/status | cut -d / -f 3)
	wait_until grep -q $'^TracerPid:\t[1-9]' "/proc/$PROGRAM/status"
	wait_until grep -q $'^TracerPid:\t0' "/proc/$child/status"
	touch end
	await_line "done 1"
	leave
}

@test "holding the threads again and again does not put off a timeout" {
	serve waits
	attach_fast
	step 1
	leave
}

@test "a child that was forked while the tracer was stopped is left clean" {
	unset IOTRACE_PATIENCE
	serve forks
	before=$(fingerprint "$PROGRAM")
	attach_fast
	kill -STOP "$TRACER"
	step 1
	kill -CONT "$TRACER"
	leave
	same "$(fingerprint "$(sed -n 's/^child //p' said)")" "$before"
}

@test "the program outlives a killed tracer, and the next attach cleans up" {
	unset IOTRACE_PATIENCE
	serve handlers
	before=$(fingerprint "$PROGRAM")
	attach_fast
	kill_tracer
	step 1
	step 2
	IOTRACE_PATIENCE=20s attach --fast -o trace.json -p "$PROGRAM"
	wait_until grep -q iotrace-attach "/proc/$TRACER/maps"
	step 3
	detach
	same "$(marks trace.json first)" 1
	same "$(fingerprint "$PROGRAM")" "$before"
	step 4
}

@test "the code stays mapped if a tracer was killed while only some handlers had thunks" {
	unset IOTRACE_PATIENCE
	serve handlers
	before=$(fingerprint "$PROGRAM")
	run -137 env LD_PRELOAD="$KILLER_LIBRARY" ASAN_OPTIONS=verify_asan_link_order=0 KILL_AMID_HANDLERS=1 \
		iotrace --fast -o trace.json -p "$PROGRAM"
	step 1
	attach --fast -o trace.json -p "$PROGRAM"
	wait_until grep -q iotrace-attach "/proc/$TRACER/maps"
	detach
	step 2
	# Such a handler's frame may still lead to a thunk. The program's own code is as before.
	grep -q -- "-${RECORDER_AT}e000 r-xp" "/proc/$PROGRAM/maps"
	same "$(fingerprint "$PROGRAM" | grep -v ' 00:00 0 *[0-9]*$')" "$before"
}

@test "a bad patience and a second iotrace are refused" {
	serve writes
	attach_fast
	run ! env IOTRACE_PATIENCE=soon iotrace --fast -o other.json -p "$PROGRAM"
	contains "$output" "IOTRACE_PATIENCE cannot be 'soon'"
	run ! iotrace --fast -o other.json -p "$PROGRAM"
	contains "$output" "already traced by iotrace ($TRACER)"
	step 1
	leave
	wrote out 2000
}

@test "a stopped process stays stopped" {
	serve writes
	before=$(fingerprint "$PROGRAM")
	kill -STOP "$PROGRAM"
	wait_until has_field "$PROGRAM" State T
	tell
	attach_fast
	leave
	wait_until has_field "$PROGRAM" State T
	[ ! -e out ]
	kill -CONT "$PROGRAM"
	await_line "done 1"
	same "$(fingerprint "$PROGRAM")" "$before"
}

@test "a detach does not cut short a write that the program is blocked in" {
	mkfifo fifo
	exec 5<>fifo
	serve long-write
	attach_fast
	tell
	wait_until grep -q '"type":"pending".*/fifo"' trace.json
	leave
	lacks_recorder "$PROGRAM"
	head -c 1M <&5 >/dev/null
	await_line "done 1"
}

@test "a write that stays blocked from before a plain attach until after its detach is whole" {
	mkfifo fifo
	exec 5<>fifo
	serve long-write
	tell
	wait_until has_count 0x100000
	for _ in first second; do
		attach -o trace.json -p "$PROGRAM"
		detach
	done
	head -c 1M <&5 >/dev/null
	wait_until has_done_or_ended
	contains "$(cat said)" "done 1"
}

# has_count PATTERN: the program is blocked in a call with such a third argument.
has_count() { cut -d ' ' -f 4 "/proc/$PROGRAM/syscall" | grep -qx "$1"; }

@test "a write that the attach has cut short returns its whole count, though the tracer is killed" {
	mkfifo fifo
	exec 5<>fifo
	for way in --fast --no-fast; do
		serve long-write
		tell
		wait_until has_count 0x100000
		attach "$way" -o trace.json -p "$PROGRAM"
		wait_until has_count '0x[1-9a-f]....'
		kill_tracer
		head -c 1M <&5 >/dev/null
		wait_until has_done_or_ended
		contains "$(cat said)" "done 1"
	done
}

@test "the code that makes the rest of such a write is gone afterwards" {
	mkfifo fifo
	exec 5<>fifo
	serve long-write
	before=$(fingerprint "$PROGRAM")
	tell
	wait_until has_count 0x100000
	attach --fast -o trace.json -p "$PROGRAM"
	wait_until has_count '0x[1-9a-f]....'
	head -c 1M <&5 >/dev/null
	await_line "done 1"
	detach
	same "$(fingerprint "$PROGRAM")" "$before"
}

@test "a signal is not lost with a tracer that is killed at its stop" {
	serve interrupted
	LD_PRELOAD=$KILLER_LIBRARY ASAN_OPTIONS=verify_asan_link_order=0 KILL_AT_SIGNAL=1 \
		attach -o trace.json -p "$PROGRAM"
	kill -USR1 "$PROGRAM"
	await_status "$TRACER"
	same "$status" 137
	step 1
	contains "$(cat said)" "handled 1"
}

@test "a thread that idles with a long timeout is let go, so that a stopped tracer cannot hold it" {
	serve idles
	wait_until has_field "$PROGRAM" State S
	attach_fast
	leave
	run ! is_gone "$PROGRAM"
}

@test "a program that is nearly always in a long write is left clean" {
	mkfifo fifo
	exec 5<>fifo
	start dd bs=4096 of=/dev/null <&5
	serve long-writes
	attach_fast
	tell
	wait_until grep -q '"bytes":1048576' trace.json
	leave
	lacks "$(cat notes)" "stays in"
	run ! grep "^$RECORDER_AT\|iotrace" "/proc/$PROGRAM/maps"
	same "$(calls trace.json 'map(select(.op == "write").bytes // empty) | unique')" "[1048576]"
}

@test "a process with a limit on its address space gets stops, and iotrace says why" {
	converse prlimit --as=4000000000 served writes
	await_line up
	attach --fast -o trace.json -p "$PROGRAM"
	step 1
	detach
	contains "$(cat notes)" "stays out of $PROGRAM (served): it has a limit on its address space"
	wrote out 2000
}

@test "a threaded, forking program under signals is attached to, left and abandoned" {
	unset IOTRACE_PATIENCE
	run -0 python3 -I "$TESTS/capture/attach_often.py" 1 12 served restless
}

@test "plain -p changes no code, and says once that --fast exists when stops cost much" {
	serve unwanted
	before=$(fingerprint "$PROGRAM" | grep r-xp)
	attach -o trace.json -p "$PROGRAM"
	lacks "$(cat notes)" --fast
	for _ in {1..20}; do tell; done
	wait_until grep -q -- --fast notes
	detach
	same "$(grep -c -- '--fast avoids the stops' notes)" 1
	same "$(fingerprint "$PROGRAM" | grep r-xp)" "$before"
}
