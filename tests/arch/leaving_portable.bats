#!/usr/bin/env bats
# Calls that have no stops of their own, and are known only from the registers at a signal.
load ../common
load ../capture/alike

untrapped() {
	iotrace -q -e trace=unlinkat -o /dev/null "$@"
}

@test "ignored signals do not spoil a call that is not trapped" {
	same "$(untrapped wakeups timed-read ignored)" 1
	for call in pipe-write pipe-writev socket-write; do
		same "$(untrapped wakeups "$call" ignored)" whole
	done
}

@test "a caught signal still shortens a write that is not trapped" {
	same "$(untrapped wakeups pipe-write caught)" short
}

@test "an ignored signal at a handler's return does not revive the interrupted call" {
	alike EINTR after_handler
}
