#!/usr/bin/env bats
load ../common

# by_file JSON DIRECTORY: reads, writes, syncs and bytes by base name, without fio's numbers.
by_file() {
	calls "$1" 'map(select((.op == "sync" or ((.op == "read" or .op == "write") and .bytes > 0))
			and .kind == "file" and (.path // "" | startswith("'"$2"'/"))))
		| map(.path |= sub(".*/([0-9]+-)?"; "")) | group_by([.path, .op])
		| map([.[0].path, .[0].op, length, (map(.bytes) | add)])'
}

@test "fio runs the log with the same counts for each file" {
	need fio sqlite3
	mkdir app
	seq 5000 >app/in
	iotrace -f -o trace.bin -o trace.json sh -c 'cd app; dd if=in of=out bs=1000 conv=fsync status=none
		sqlite3 db "create table t(a); insert into t values(1); select * from t"'
	cksum app/* >before
	iotrace replay -o trace.iolog --scratch scratch trace.bin
	iotrace -f -o fio.json fio --name=again --read_iolog=trace.iolog --replay_no_stall=1
	contains "$(by_file trace.json "$PWD/app")" '["in","read",24,23893]'
	same "$(by_file fio.json "$PWD/scratch" | jq -c 'map(select(.[0] | test("^(in|out|db.*)$")))')" \
		"$(by_file trace.json "$PWD/app")"
	cksum app/* | diff before -
}

@test "any name, and any number of files, becomes a path in the scratch directory" {
	need fio
	mkdir app
	# shellcheck disable=SC2016
	iotrace -o trace.iolog --scratch scratch bash -c 'cd app
		for name in "a b" "$1" "$(printf %0250d 0)" {1..1100}; do echo >"$name"; done' - $'new\nline'
	same "$(tail -n +2 trace.iolog | cut -d' ' -f2 | xargs dirname | sort -u)" "$PWD/scratch"
	run -0 prlimit --nofile=1024 fio --name=again --read_iolog=trace.iolog --replay_no_stall=1 \
		--output-format=json --output=fio.json
	same "$(jq '.jobs[0].write.total_ios' fio.json)" 1103
}

@test "fio runs a log that only syncs a file" {
	need fio
	touch data
	iotrace -o trace.iolog --scratch scratch sync data
	grep -q 'data sync' trace.iolog
	fio --name=again --read_iolog=trace.iolog --replay_no_stall=1
}

@test "a live run and its saved trace give the same log" {
	iotrace -o trace.bin -o live.iolog --scratch scratch dd if=/dev/zero of=out count=3 status=none
	iotrace replay --format fio --scratch scratch trace.bin | diff live.iolog -
	same "$(grep -c 'out write' live.iolog)" 3
}

@test "a scratch directory that fio cannot use is refused" {
	iotrace -o trace.bin dd if=/dev/zero of=out count=1 status=none
	run ! iotrace replay -o trace.iolog --scratch 'a b' trace.bin
	contains "$output" "without spaces"
	run ! iotrace replay -o trace.iolog --scratch missing/scratch trace.bin
	contains "$output" "name a directory"
	run ! iotrace replay -A -o trace.iolog --scratch scratch trace.bin
	contains "$output" "leave out -A"
	[ ! -e trace.iolog ]
	mkdir scratch
	ln -s ../out scratch/1-out
	run -1 iotrace replay -P out -o trace.iolog --scratch scratch trace.bin
	contains "$output" "scratch/1-out"
}
