#!/usr/bin/env bats
# Limits and modes that a program sets once it is hot. scripts/check-libcs runs this on each libc.
# shellcheck disable=SC2034 # recorder.bash reads OPTIONS and UNDER
load ../common
load recorder

# How many KiB more than untraced a program may need. The size of its stack varies by itself.
SLACK=128

# unnoticed SCENARIO: in a process with one thread, and beside one that sleeps in a recorded call.
unnoticed() {
	as_untraced hot_settings alone "$1"
	as_untraced hot_settings threaded "$1"
}

# fits alone|threaded SCENARIO: under a limit that is just enough for the untraced program.
fits() {
	rm -f size
	hot_settings "$1" size >count
	as_untraced hot_settings "$1" "$2" $(($(cat size) + SLACK))
}

@test "mlockall fits the limit that it fits untraced" {
	fits alone mlockall
}

@test "mlockall fits that limit while a thread sleeps in a recorded call" {
	fits threaded mlockall
}

@test "a limit on address space leaves the room that it leaves untraced" {
	fits alone setrlimit
	fits alone prlimit
}

@test "a limit on address space leaves that room while a thread sleeps in a recorded call" {
	fits threaded setrlimit
	fits threaded prlimit
}

@test "a limit on address space that another traced process sets leaves that room" {
	OPTIONS=(-f)
	fits alone prlimit-by-child
	fits threaded prlimit-by-child
}

@test "a core file is no larger than untraced" {
	[[ $(cat /proc/sys/kernel/core_pattern) == core* ]] || cannot_run "core files go elsewhere"
	ulimit -c unlimited || cannot_run "core files are forbidden"
	for company in alone threaded; do
		run -134 hot_settings "$company" abort
		untraced=$(stat -c %s core*)
		rm core*
		# The limit is for the program alone.
		(ulimit -Sc 0 && iotrace --stats -o trace.json prlimit --core=unlimited \
			hot_settings "$company" abort 2>stats) || same "$?" 134
		at_least 50
		traced=$(stat -c %s core*)
		rm core*
		[ "$traced" -le $((untraced + SLACK * 1024)) ] || same "$traced" "$untraced"
	done
}

@test "the program can have the only System V segment that is allowed" {
	one_segment=(unshare --map-root-user --ipc sh -c 'echo 1 >/proc/sys/kernel/shmmni && exec "$@"' sh)
	"${one_segment[@]}" true || cannot_run "no private IPC namespace with limits of its own"
	for company in alone threaded; do
		"${one_segment[@]}" iotrace --stats -o trace.json hot_settings "$company" segment >count 2>stats
		at_least 80
	done
}

@test "the program gains no fd" {
	for company in alone threaded; do
		hot_settings "$company" fds >count
		mv fds untraced
		survives hot_settings "$company" fds
		at_least 80
		diff untraced fds
		rm fds
	done
}

@test "syscall user dispatch lets through and catches the calls that it does untraced" {
	unnoticed dispatch
}

@test "a program may forbid itself to read the time stamp counter" {
	unnoticed no-tsc
}

@test "a program may set its own %gs" {
	unnoticed own-gs
}

@test "arch_prctl finds %gs unset" {
	unnoticed unset-gs
}

@test "a bad pointer leaves SIGSEGV blocked, and its handler in place" {
	unnoticed segv-blocked
}

@test "a bad pointer leaves SIGSEGV ignored" {
	unnoticed segv-ignored
}

@test "a page that turns bad just after SIGSEGV was blocked leaves its handler in place" {
	unnoticed segv-blocked-late
}

@test "a heap that grows by mprotect does not stop the program" {
	survives hot_settings threaded grow-heap
	stops=$(sed -n 's/.* \([0-9]*\) stops.*/\1/p' stats)
	[ "$stops" -lt 2500 ] || same "$stops" "far fewer stops than its 5000 calls"
}

@test "a program that is not dumpable may limit its address space" {
	unnoticed not-dumpable
}

@test "the recorder keeps to a limit on the size of files" {
	ulimit -f 10000
	unnoticed segv-ignored
	ulimit -f 4000
	SHARE=0 survives hot_settings alone unset-gs
}
