#!/usr/bin/env bats
# A hung test must fail, and not hang the suite.
load common

supervise() { /usr/bin/python3 "$TESTS/supervise.py" "$@"; }

@test "a silent command that ignores SIGTERM is listed and killed" {
	run -1 supervise 4 sh -c 'trap "" TERM; echo $$ >pid; exec tail -f /dev/null'
	contains "$output" "# $(cat pid): 'tail -f /dev/null '"
	contains "$output" "Bail out!"
	[ ! -e "/proc/$(cat pid)" ]
}

@test "a daemon that holds the output does not outlive the command" {
	run -7 supervise 100 sh -c 'setsid tail -f /dev/null & echo $! >pid; echo said; exit 7'
	same "$output" said
	[ ! -e "/proc/$(cat pid)" ]
}
