#!/usr/bin/env bats
# i386 programs and calls under the x86_64 iotrace.
load ../common
load ../capture/alike

FAR=$((5 << 30))

setup_file() {
	local from=$TESTS/programs name

	cd "$BATS_FILE_TMPDIR" || return
	cc32 -c "$from/word_sizes.c" || cannot_run "cc cannot build for i386"
	cc32 -pthread -o dynamic32 word_sizes.o
	cc32 -pthread -static -o static32 word_sizes.o
	cc -D_GNU_SOURCE -pthread -o dynamic64 "$from/word_sizes.c"
	cc -D_GNU_SOURCE -pthread -no-pie -fno-pie -mno-red-zone -o i386_calls "$from/i386_calls.c"
	for name in signalled wakeups after_handler; do
		cc32 -pthread -o "${name}32" "$from/$name.c"
	done
}

setup() {
	common_setup
	PATH=$BATS_FILE_TMPDIR:$PATH
}

# work PROGRAM OPTION...: traces its `work` scenario into t.json.
work() {
	same "$(outcome iotrace "${@:2}" -o ../t.json "$1" work)" "status 0"
}

# file_events: what t.json says was done to the files in data/.
file_events() {
	calls t.json '.[] | select(.path // "" | contains("/data/"))
		| "\(.op) \(.path | split("/")[-1]) \(.bytes) \(.offset)"'
}

names() { calls t.json 'map(.name) | join(" ")'; }

pipe_reads() {
	calls "$1" 'map(select(.name == "read" and .kind == "pipe") | .errno // .ret)'
}

@test "32- and 64-bit builds give the same op, path, bytes and offset past 4 GiB" {
	work dynamic64
	expected=$(file_events)
	same "$(grep -E '^(read|write|copy) ' <<<"$expected")" "write large 2 $FAR
write large 5 $((FAR + 2))
write large 5 $((FAR + 7))
read large 3 $((FAR + 1))
read large 4 $((FAR + 2))
read large 4 $((FAR + 8))
copy large 6 $((FAR + 1))
copy large 2 $((FAR + 7))
write large 1 $((FAR + 12))"
	for name in dynamic32 static32; do
		work $name
		same "$(file_events)" "$expected"
		same "$(calls t.json '.[1:] | map(.arch) | unique')" '["i386"]'
	done
}

@test "split values, flock64, timespec, iovec and msghdr read as in the 64-bit build" {
	arguments() {
		calls t.json '.[] | select(.name | test("^(ftrunc|falloc|fcntl|utimens|p?(read|write)v|....msg)"))
			| .args | del(.. | .cmsg_len?, .msg_controllen?) | [.[]] | tostring | gsub("LK64"; "LK")'
	}
	work dynamic64
	expected=$(arguments)
	for part in ",$((FAR - 1))]" "$((FAR + 1)),$((FAR + 2))]" "\"l_len\":$((FAR + 4))" \
		'"tv_sec":1000000003,"tv_nsec":4' '"iov_base":"cde"' '"cmsg_data":['; do
		contains "$expected" "$part"
	done
	work dynamic32
	same "$(arguments)" "$expected"
}

@test "--no-seccomp and -p give the same events" {
	work dynamic32
	expected=$(file_events)
	work dynamic32 --no-seccomp
	same "$(file_events)" "$expected"

	converse dynamic32 work when-told
	await_line ready
	wait_until has_field "$PROGRAM" State S
	attach -o t.json -p "$PROGRAM"
	contains "$(cat notes)" "blocked: 1 in poll"
	tell
	wait "$PROGRAM"
	wait "$TRACER"
	same "$(file_events)" "$expected"
}

@test "a process tree changes architecture both ways at exec" {
	for engine in -q --no-seccomp; do
		iotrace -f "$engine" -o t.json dynamic64 relay "$BATS_FILE_TMPDIR"/{dynamic32,dynamic64,static32} >out
		same "$(cat out)" 88448844
		same "$(marks t.json out 'map(select(.op == "write") | "\(.arch):\(.offset)") | join(" ")')" \
			"x86_64:0 x86_64:1 i386:2 i386:3 x86_64:4 x86_64:5 i386:6 i386:7"
		same "$(calls t.json 'map(select(.name == "execve") | "\(.arch):\(.ret)") | join(" ")')" \
			"x86_64:0 x86_64:0 i386:0 x86_64:0"
	done
}

@test "a 64-bit program's int \$0x80 is an i386 call: _llseek, pread64, stat64, flock, both mmaps" {
	alike "" i386_calls files
	for trace in trace.json plain.json; do
		same "$(marks $trace file '.[] | select(.op | test("read|write|map")) | "\(.arch) \(.name) \(.offset)"')" \
			"i386 write $((2 ** 32 + 2))
x86_64 write $((2 ** 32 + 5))
i386 pread64 $((2 ** 32 + 3))
i386 mmap 8192
i386 mmap2 $((2 ** 32))"
		same "$(marks $trace file 'map(.args | .statbuf.st_size // (.arg | objects | [.l_start, .l_len]))')" \
			"[$((2 ** 32 + 7)),[7,9]]"
		same "$(calls $trace '.[-1] | [.args.fd, .errno]')" '[-1,"EBADF"]'
	done
}

@test "socketcall is the call that it stands for, and passes fds" {
	alike "" i386_calls sockets
	for trace in trace.json plain.json; do
		same "$(calls $trace 'map(select(.kind == "socket" and .bytes) | [.name, .op, .bytes])')" \
			'[["sendmsg","write",1],["recvmsg","read",1],["send","write",5]]'
		same "$(marks $trace file 'map(select(.op == "write") | [.fd, .offset]) | [.[0][0] < .[1][0], .[1][1]]')" \
			'[true,3]'
	done
}

@test "filters select calls inside socketcall, and their 32-bit variants by class" {
	iotrace -e trace=%network -o t.json i386_calls sockets
	same "$(names)" "socketpair sendmsg recvmsg send connect"
	iotrace -e trace=connect -o t.json i386_calls sockets
	same "$(names)" connect
	work dynamic32 -e trace=connect
	same "$(calls t.json 'map([.name, .args.addr.sun_path])')" '[["connect","socket"]]'
	work static32 -e trace=%write
	same "$(file_events | tail -n 1)" "write large 1 $((FAR + 12))"
}

@test "x32 calls, unknown numbers and bad socketcalls are let through" {
	expected=$(i386_calls unknown)
	contains "$expected" "-38 -22 -14"
	alike "$expected" i386_calls unknown
}

@test "signals are delivered once, and a restarted or interrupted call is one event" {
	alike "" signalled32 each
	alike "" signalled32 stop-and-continue
	alike read signalled32 restarted
	same "$(pipe_reads trace.json) $(pipe_reads plain.json)" '[1] [1]'
	alike EINTR signalled32 interrupted
	same "$(pipe_reads trace.json) $(pipe_reads plain.json)" '["EINTR"] ["EINTR"]'
	alike "300 signals, 300 bytes" signalled32 storm
	same "$(pipe_reads trace.json | jq -c '[length, add]')" '[301,300]'
}

@test "ignored signals end no wait and shorten no transfer" {
	for call in epoll_wait poll timed-read; do
		alike 1 wakeups32 "$call" ignored
	done
	alike 14 wakeups32 sigtimedwait ignored
	alike 0 wakeups32 semtimedop ignored
	alike 2 wakeups32 waitall ignored
	for call in pipe-write pipe-writev socket-write sendmsg; do
		alike whole wakeups32 "$call" ignored
		same "$(calls trace.json 'map(select(.op == "write" and .fd > 2).bytes)')" '[1048576]'
	done
}

@test "caught signals and timeouts still end a call" {
	alike EINTR after_handler32
	for call in timed-read sigtimedwait semtimedop; do
		alike EINTR wakeups32 "$call" caught
		alike EAGAIN wakeups32 "$call" timeout
	done
	alike short wakeups32 sendmsg caught
}

@test "attach does not end a wait or shorten a write" {
	for case in epoll_wait:1 semtimedop:0 sendmsg:whole; do
		converse wakeups32 "${case%:*}" outside
		await_line blocked
		attach -o /dev/null -p "$PROGRAM"
		tell
		wait "$PROGRAM"
		wait "$TRACER"
		same "$(tail -n 1 said)" "${case#*:}"
	done
}
