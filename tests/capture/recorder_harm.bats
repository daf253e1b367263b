#!/usr/bin/env bats
# Signals and threads meet hot calls as they do untraced. scripts/check-libcs runs this on each libc.
# shellcheck disable=SC2034 # recorder.bash reads OPTIONS and UNDER
load ../common
load recorder

@test "signals in the middle of calls lose nothing and see only the program's code" {
	survives hot_hazards storm
	same "$(calls trace.json 'map(select(has("ret") | not).name)')" '[]'
	same "$(calls trace.json 'map(select(.name == "close" and .path == null)) | length')" 0
}

@test "a handler interrupts a blocked recorded call with EINTR" {
	survives hot_hazards interrupted
	same "$(calls trace.json 'map(select(.errno == "EINTR") | [.name, .kind])')" '[["read","pipe"]]'
}

@test "signals end or restart the calls that sleep at hot sites as they do untraced" {
	as_untraced hot_waits disturbed
	same "$(calls trace.json 'map(select(has("ret") | not).name)')" '[]'
	same "$(calls trace.json 'map(select(.name == "read" and .errno == "EINTR")) | length')" 2
}

@test "cancellation unwinds from a blocked recorded call" {
	survives hot_hazards cancelled
	at_least 50
}

@test "SIGKILL loses no call, and shows the one that was blocked" {
	STATUS=137 survives hot_hazards killed
	same "$(calls trace.json 'map(select(has("ret") | not) | [.name, .kind])')" '[["read","pipe"]]'
}

@test "a wild pointer gives EFAULT, whatever stop comes before the recorder's fault" {
	survives hot_hazards wild
	same "$(calls trace.json 'map(select(.errno == "EFAULT")) | length')" 5000
}

@test "a child forked while sites get hot runs unharmed" {
	OPTIONS=(-f)
	IOTRACE_FAST=eager survives hot_hazards forking
}

@test "a program's own filter never sees the recorder's calls" {
	survives hot_hazards filtered
}

@test "a thread that is cancelled before a hot call does not make it" {
	survives hot_hazards cancelled-before
	at_least 50
}

@test "threads that sleep in calls are not woken while sites get hot" {
	as_untraced hot_threads sleeping
}

@test "a thread that sleeps in a recorded call is not woken while other sites get hot" {
	as_untraced hot_threads sleeping hot
}

@test "a long getrandom is not cut short while sites get hot" {
	as_untraced hot_threads busy
}

@test "threads run through the sites that are being patched" {
	for setting in 1 eager; do
		rm -f ./?
		IOTRACE_FAST=$setting iotrace --stats -o trace.json hot_threads crowd >count 2>stats
		at_least 80
		same "$(calls trace.json 'map(select(.op == "write" and (.path | test("/[a-l]$"))))
			| group_by(.path) | map(map(.offset) == [range(600)]) | [length, all]')" '[12,true]'
	done
}

@test "a call through a null pointer is the program's own fault" {
	STATUS=139 survives hot_hazards null-call
}

@test "a child that shares the memory and has its parent's id keeps to its own records" {
	unshare -rpf true || cannot_run "no private pid namespace"
	OPTIONS=(-f)
	survives unshare -rpf hot_hazards namesake
}
