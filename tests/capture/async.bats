#!/usr/bin/env bats
# io_uring and AIO requests, held to the program's own account and to fio's.
load ../common

SQE128=1024 CQE32=2048 NO_MMAP=16384 FD_ONLY=32768 NO_SQARRAY=65536

# trace_rings ARGUMENT...: iotrace's arguments. What the program prints goes to "account".
trace_rings() {
	local status=0
	iotrace -o trace.json "$@" >account || status=$?
	[ "$status" != 77 ] || cannot_run "this kernel lacks that kind of io_uring"
	same "$status" 0
}

# attach_to COMMAND...: traces it from the time that it is ready.
attach_to() {
	rm -f ready go trace.json
	start "$@" >account
	local program=$!
	wait_until test -e ready
	start iotrace -q -o trace.json -p "$program"
	wait_until grep -qs '"go"' trace.json
	touch go
	wait "$program" "$!"
}

requests() {
	calls trace.json "map(select(.async)) | $1"
}

gaps() {
	jq -r 'select(.type == "gap") | .reason' trace.json
}

matches_account() {
	[ -s account ]
	requests '.[] | "\(.name) \(.path // "-" | sub(".*/"; "") | sub(":.*"; "")) \(.offset // "-") \(.ret // "-")"' |
		sort | diff <(sort account) -
	# Events come in the order in which they became known.
	same "$(calls trace.json 'map(select(.dur) | .ts + .dur) | . == sort')" true
}

is_whole() {
	matches_account
	same "$(gaps)" ""
}

@test "file requests are the calls that they stand for, and the fd model follows them" {
	trace_rings rings files
	is_whole
	same "$(requests 'map(.bytes // 0) | add')" 48
	same "$(requests 'map(select(.offset == 6) | .args.buf)')" '["world"]'
	same "$(requests '.[] | select(.name == "renameat") | .path2')" "$PWD/b"
	contains "$(requests 'last.args.opcode')" 0xc8
	same "$(calls trace.json '.[] | select(.args.buf == "plain") | "\(.path) \(.offset)"')" "$PWD/a 11"
	same "$(calls trace.json 'map(select(.name == "read" and .errno == "EBADF") | .path)')" '[null]'
}

@test "every layout of a ring is read" {
	for flags in 0 $((SQE128 | CQE32)) $NO_SQARRAY $NO_MMAP $((NO_MMAP | FD_ONLY | NO_SQARRAY)); do
		trace_rings rings layout "$flags"
		is_whole
		same "$(requests 'map(.depth) | unique')" '[1,2,3,4,5]'
	done
}

@test "a ring is followed through a resize" {
	trace_rings rings resize
	is_whole
}

@test "registered and direct files have paths and no fds, on a ring that is itself registered" {
	trace_rings rings direct
	is_whole
	same "$(requests 'map(.fd) | unique')" '[null]'
	same "$(calls trace.json 'map(select(.name == "io_uring_enter") | .path) | unique')" \
		'["anon_inode:[io_uring]"]'
}

@test "a slot has the file that the kernel put there, or none that is known" {
	trace_rings rings updates
	is_whole
}

@test "a message from elsewhere is not taken for a request's result" {
	trace_rings rings messages from-a-ring
	matches_account
	trace_rings rings messages
	matches_account
	contains "$(gaps)" "same user_data"
}

@test "a send of a vector shows the data, not the vector" {
	trace_rings rings vectored-send
	is_whole
	contains "$(requests '.[0] | [.bytes, .args.iov]')" defg
}

@test "each completion of a multishot request is an event, and the rest ends with the process" {
	trace_rings rings sockets
	is_whole
	same "$(requests 'map(select(.op == "read") | .bytes // empty)')" '[4,1,2,3]'
	same "$(tail -n 2 trace.json | jq -r .type | xargs)" "exit end"
}

@test "a zero-copy send and a multishot recvmsg count their data once" {
	trace_rings rings datagrams
	is_whole
	same "$(requests 'map(.bytes // empty)')" '[5,5]'
}

@test "requests that share their user_data get a result only if all had the same" {
	trace_rings rings namesakes
	matches_account
	contains "$(gaps)" "same user_data"
}

@test "a skipped completion leaves the result out, unless the request failed" {
	trace_rings rings skipped
	matches_account
	contains "$(gaps)" IOSQE_CQE_SKIP_SUCCESS
}

@test "entries that the kernel left in the ring are reported once" {
	trace_rings rings partial
	is_whole
}

@test "a completion reaped with no call is read before its ring goes" {
	trace_rings rings teardown 1
	is_whole
	trace_rings --no-seccomp rings teardown 4096
	is_whole
}

@test "a ring that was unmapped unseen is read through its fd" {
	trace_rings --no-fast rings teardown 4096
	is_whole
}

@test "the timer finds a completion when the program makes no call" {
	start iotrace -o trace.json rings quiet
	wait_until grep -qs '"async"' trace.json
	kill -TERM "$!"
	wait "$!" || true
	same "$(requests 'map([.errno, .dur >= 2000000])')" '[["ETIME",true]]'
}

@test "a request belongs to its submitter, whichever thread or process shares the ring" {
	trace_rings -f -k --tag run rings shared
	is_whole
	same "$(requests 'map([.tid == .pid, .tag, any(.stack[]; .func == "shared")]) | unique')" \
		'[[true,"run",true]]'
	same "$(requests 'group_by(.pid) | map(length) | sort')" '[5,6]'
}

@test "submissions by a child that is not followed are a gap" {
	trace_rings rings shared
	same "$(requests length)" 6
	same "$(jq 'select(.type == "gap") | .count // empty' trace.json)" 5
}

@test "overwritten completions are counted in a gap" {
	trace_rings -e trace=%async rings overwritten
	contains "$(gaps)" overwritten
	same "$(jq -s 'map(select(.type == "gap").count, (select(.async and .ret) | 1)) | add' trace.json)" 200
}

@test "SQPOLL is a gap, and a warning in the report" {
	trace_rings -o trace.bin rings polled
	contains "$(gaps)" SQPOLL
	contains "$(iotrace report trace.bin 2>&1)" SQPOLL
}

@test "a program that scribbles on its ring does not upset the tracer" {
	trace_rings rings scribbled
	same "$(tail -n 1 trace.json | jq -r .type)" end
}

@test "a filter selects requests by the name of their call" {
	trace_rings -e trace=pread64 -P "$PWD/b" rings files
	same "$(calls trace.json 'map([.name, .async, .bytes])')" '[["pread64","io_uring",1]]'
}

@test "re-execution does the requests again" {
	trace_rings -o trace.bin rings direct
	iotrace replay --execute again trace.bin >summary
	same "$(stat -c %s "again$PWD/c")" 3
}

@test "a ring that existed before -p is read, with its registered files" {
	attach_to rings attached 0 8
	is_whole
}

@test "a ring that existed before -p is read, whatever its layout" {
	for ring in "$((SQE128 | CQE32)) 8" "$CQE32 256" "0 256 registered"; do
		# shellcheck disable=SC2086
		attach_to rings attached $ring
		is_whole
	done
}

@test "a ring without an index array that existed before -p is read" {
	for flags in $NO_SQARRAY $((CQE32 | NO_SQARRAY)); do
		attach_to rings attached "$flags" 8
		is_whole
	done
}

@test "files that were registered before -p are not taken for others of the same name" {
	for closed in '' closed; do
		rm -rf d
		attach_to rings same-names $closed
		same "$(requests "map(.path) | [.[0] // \"$PWD/d/a\", .[1] // \"$PWD/a\", .[2]] | join(\" \")")" \
			"$PWD/d/a $PWD/a $PWD/b"
	done
}

@test "requests that were in flight before -p are a gap" {
	start rings waiting
	local program=$!
	wait_until test -e ready
	start iotrace -q -o trace.json -p "$program"
	wait_until grep -qs "in flight before" trace.json
	kill -KILL "$program"
	wait "$!"
	same "$(requests length)" 0
}

@test "AIO requests are paired, through partial submissions, cancellation and io_destroy" {
	trace_rings rings aio
	is_whole
	same "$(requests 'map(.async) | unique')" '["aio"]'
}

@test "an AIO request from before -p is a gap, though no call reaps it" {
	attach_to rings aio-unasked
	contains "$(gaps)" "only the completion was seen"
}

@test "a 32-bit program's requests are read with its own layouts" {
	[ "$(uname -m)" = x86_64 ] || return 0
	cc32 -pthread -o rings32 "$TESTS/programs/rings.c" || cannot_run "no 32-bit compiler"
	trace_rings ./rings32 aio
	is_whole
	trace_rings ./rings32 files
	is_whole
}

# same_as_fio OPTION...
same_as_fio() {
	need fio
	iotrace -f -o trace.json -o trace.bin fio --name=job --filename=data --size=1m --bs=4k \
		--rw=randrw --iodepth=16 --output-format=json --output=fio.json "$@"
	same "$(requests 'group_by(.op) | map([.[0].op, length, (map(.bytes) | add)])')" \
		"$(jq -c '.jobs[0] | [["read", .read.total_ios, .read.io_bytes],
			["write", .write.total_ios, .write.io_bytes]]' fio.json)"
	same "$(requests 'map(.path) | unique[]')" "$PWD/data"
	same "$(requests 'map(.offset) | sort == [range(0; 1048576; 4096)]')" true
	same "$(gaps)" ""
	same "$(iotrace report --format json trace.bin | jq ".rows[] | select(.key == \"$PWD/data\").bytes_read")" \
		"$(jq '.jobs[0].read.io_bytes' fio.json)"
}

@test "counts are fio's own with io_uring: plain, fixed buffers and registered files" {
	same_as_fio --ioengine=io_uring
	same_as_fio --ioengine=io_uring --fixedbufs
	same_as_fio --ioengine=io_uring --registerfiles
}

@test "counts are fio's own with libaio, and the outputs show the queue" {
	same_as_fio --ioengine=libaio --iodepth_batch_submit=16 --iodepth_batch_complete_min=16
	same "$(requests 'map(.depth) | max')" 16
	contains "$(iotrace report trace.bin)" "256 async requests"
	iotrace replay -o trace.perfetto.json trace.bin
	same "$(jq '[(.traceEvents? // .)[] | select(.ph == "b" or .ph == "e")] | sort_by(.ts) |
		[foreach .[] as $event (0; . + if $event.ph == "b" then 1 else -1 end)] | max' \
		trace.perfetto.json)" 16
}

@test "an entry that the kernel drops for its bad index is no gap" {
	for place in 0 2 3; do
		trace_rings growth bad-index "$place"
		same "$(requests 'map(.ret)')" '[0,0,0]'
		same "$(gaps)" ""
	done
}

@test "a full ring of requests with one user_data keeps every result" {
	trace_rings growth namesakes 8192
	same "$(requests 'map(select(.ret == 0)) | length')" 8192
	same "$(gaps)" ""
}
