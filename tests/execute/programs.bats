#!/usr/bin/env bats
# Real programs run again without divergence, and leave what they left.
load execute

sources() {
	mkdir -p "$1/deep/er" "$1/empty"
	for i in {1..20}; do seq "$((i * 300))" >"$1/deep/file $i"; done
	echo text >"$1/deep/er/one"
	ln "$1/deep/er/one" "$1/hard"
	ln -s deep/er "$1/relative"
	ln -s "$PWD/absent" "$1/absolute"
}

@test "tar extraction" {
	sources files
	mkfifo files/fifo
	tar cf app/files.tar files
	record tar xf files.tar
	trace_execution
	same_tree
	same_counts
}

@test "git clone" {
	need git
	sources origin
	git -C origin init -q
	git -C origin add .
	git -C origin -c user.name=a -c user.email=a@example.org commit -qm first
	record git clone -q "file://$PWD/origin" clone
	trace_execution
	same_tree
	same_counts
}

@test "git clone with hard links to the origin" {
	need git
	git init -q origin
	git -C origin -c user.name=a -c user.email=a@example.org commit -qm first --allow-empty
	record git clone -q "$PWD/origin" clone
	execute
	same_tree
}

@test "sqlite3 transactions, with a journal and with a write-ahead log" {
	need sqlite3
	{
		echo 'create table t(a);'
		for _ in {1..20}; do echo 'insert into t values(randomblob(3000));'; done
		echo 'pragma journal_mode=wal;'
		for _ in {1..20}; do echo 'insert into t values(randomblob(3000));'; done
	} >app/load.sql
	record sqlite3 db '.read load.sql'
	trace_execution
	same_tree
	same_counts
	same "$(calls again.json 'map(select(.op == "sync")) | length')" \
		"$(calls trace.json 'map(select(.op == "sync")) | length')"
}

@test "fio with four threads" {
	need fio
	record fio --name=job --thread --numjobs=4 --size=512k --rw=randrw --fsync=32
	trace_execution
	same_tree
	same_counts
	# A job that was late may share the thread of one that had ended, but no two that overlapped.
	local jobs='map(select(.name == "pread64" and (.path | test("/job[.]")))) | group_by(.path)
		| map({tids: map(.tid) | unique, from: (.[0] | .ts + .dur), to: last.ts})'
	same "$(calls again.json "$jobs | map(.tids | length)")" '[1,1,1,1]'
	[ "$(calls again.json "$jobs | map(.tids) | unique | length")" -ge \
		"$(calls trace.json "$jobs | [.[].from as \$now | map(select(.from <= \$now and \$now <= .to)) | length] | max")" ]
}

# In batches, since a buffered write is often complete before the next is submitted.
execute_in_batches() {
	need fio
	record fio --name=job --thread --size=1m --rw=randwrite --ioengine="$1" \
		--iodepth=8 --iodepth_batch_submit=8 --iodepth_batch_complete_min=8
	trace_execution
	same_counts
	same "$(calls again.json 'map(.async // empty) | unique')" "[\"$2\"]"
}

@test "io_uring requests keep their depth" {
	execute_in_batches io_uring io_uring
	same "$(calls again.json 'map(.depth // 0) | max')" 8
	iotrace replay -e 'trace=!%async' -o rest.json again.bin
	same "$(calls rest.json '[length > 0, any(.async)]')" '[true,false]'
}

@test "AIO requests keep their depth" {
	execute_in_batches libaio aio
	# shellcheck disable=SC2016 # the variable is jq's
	same "$(calls again.json '[foreach .[] as $call (0;
		. + ({io_submit: 1, io_getevents: -1}[$call.name] // 0) * ($call.ret // 0))] | max')" 8
}

@test "a tree that is listed, copied and removed is built first" {
	sources app/old
	record sh -c 'ls -lR old; cat old/relative/one; cp -a --reflink=never old new; mv new/deep moved; rm -r old'
	execute
	same_tree
}

@test "a 32-bit program's calls run as this machine's" {
	[ "$(uname -m)" = x86_64 ] || skip "only x86_64 runs i386 programs"
	cc32 -o large_offsets "$TESTS/programs/large_offsets.c" ||
		cannot_run "gcc cannot build for i386"
	record ../large_offsets
	execute
	same_tree
	same "$(stat -c %s "$COPY/large")" "$(((5 << 30) + 4))"
}
