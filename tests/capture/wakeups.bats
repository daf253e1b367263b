#!/usr/bin/env bats
# A traced task is woken by signals that it ignores, and must not notice.
load ../common
load alike

WAITS=(epoll_wait poll timed-read sigtimedwait semtimedop)
WRITES=(pipe-write pipe-writev socket-write sendmsg)

@test "ignored signals do not end a wait" {
	for call in epoll_wait poll read timed-read; do
		alike 1 wakeups "$call" ignored
	done
	alike 14 wakeups sigtimedwait ignored
	alike 0 wakeups semtimedop ignored
}

@test "ignored signals do not shorten a transfer, which is reported once" {
	for call in "${WRITES[@]}"; do
		alike whole wakeups "$call" ignored
		same "$(calls trace.json 'map(select(.op == "write" and .fd > 2).bytes)')" '[1048576]'
	done
	alike 2 wakeups waitall ignored
}

@test "a caught signal after an ignored one still interrupts" {
	for call in "${WAITS[@]}" read; do
		alike EINTR wakeups "$call" caught
	done
	alike 1 wakeups waitall caught
}

@test "a caught signal still shortens a transfer" {
	for call in "${WRITES[@]}"; do
		alike short wakeups "$call" caught
	done
}

@test "a stop still interrupts the calls that it interrupts untraced" {
	for call in epoll_wait timed-read sigtimedwait semtimedop; do
		alike EINTR wakeups "$call" stopped
	done
}

@test "so does a stop that is called off while the tracer has yet to pass it on" {
	converse iotrace -o trace.json served dozes epoll
	await_line up
	sleeper=$(pgrep -P "$PROGRAM" -x served)
	holder=$(status_field "$sleeper" TracerPid)
	STARTED+=("$sleeper" "$holder")
	wait_until grep -q '^232 \|^22 ' "/proc/$sleeper/syscall"
	kill -STOP "$holder"
	wait_until has_field "$holder" State T
	kill -STOP "$sleeper"
	wait_until has_field "$sleeper" State t
	kill -CONT "$sleeper" "$holder"
	await_line "woken 1"
}

@test "a stream of ignored signals does not put off a timeout" {
	alike 0 wakeups epoll_wait timeout
	for call in timed-read sigtimedwait semtimedop; do
		alike EAGAIN wakeups "$call" timeout
	done
}

@test "a write that is about to restart is not taken for a short one" {
	same "$(iotrace -q -e trace=fsync -o /dev/null signalled pestered)" whole
}

@test "a peer that hangs up during a write causes no SIGPIPE" {
	alike short wakeups socket-write hung-up
	alike short wakeups sendmsg hung-up
}

@test "the error that cut a transfer short is left for the next call" {
	alike "b'a' ECONNRESET" python3 -S -c '
import errno, socket, struct
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
peer = server.accept()[0]
peer.send(b"a")
client.recv(1, socket.MSG_PEEK)
peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
peer.close()
print(client.recv(2, socket.MSG_WAITALL), end=" ")
try:
    client.recv(1)
except OSError as error:
    print(errno.errorcode[error.errno])'
}

@test "a wait with %wait traced is one event with the program's result" {
	same "$(iotrace -e trace=%wait -o t.json wakeups epoll_wait ignored)" 1
	same "$(calls t.json 'map(select(.name | test("^epoll_p?wait")).ret)')" '[1]'
}

@test "attach and detach do not end a wait" {
	for call in "${WAITS[@]}" read; do
		expected=$(echo | wakeups "$call" outside)
		converse wakeups "$call" outside
		await_line blocked
		attach -o /dev/null -p "$PROGRAM"
		detach
		tell
		wait "$PROGRAM"
		same "$call $(cat said)" "$call $expected"
	done
}

@test "attach does not shorten a blocked write" {
	for call in "${WRITES[@]}"; do
		converse wakeups "$call" outside
		await_line blocked
		attach -o t.json -p "$PROGRAM"
		tell
		wait "$PROGRAM" "$TRACER"
		same "$(cat said)" $'blocked\nwhole'
		same "$(calls t.json 'map(select(.op == "write" and .fd > 2).bytes)')" '[1048576]'
	done
}

@test "ignored signals do not put off a timeout that starts over with its call" {
	for call in io_pgetevents terminal; do
		alike nothing timeouts "$call"
		same "$(iotrace -q -e trace=fsync -o /dev/null timeouts "$call")" nothing
		alike "Interrupted system call" timeouts "$call" caught
	done
	same "$(calls trace.json 'map(select(.name == "read" and .kind == "tty").errno)')" '["EINTR"]'
}

@test "ignored signals do not end any kind of transfer on a socket with a timeout" {
	for call in splice preadv2; do
		alike "Resource temporarily unavailable" timeouts "$call"
	done
}

@test "ignored signals do not put off a timeout in an io_uring's registered memory" {
	[ "$(timeouts own-region)" != unsupported ] || cannot_run "it needs Linux 6.13"
	alike "Timer expired" timeouts own-region
	alike "Timer expired" timeouts mapped-region
}
