#!/usr/bin/env bats
# Where the events go: -o, --format, -A, -ff.

load ../common

@test "one run feeds every format, each picked by its extension" {
	need sqlite3
	echo hello >in
	iotrace -o t.log -o t.iot -o t.jsonl -o t.csv -o t.db -o t.folded -o t.perfetto.json \
		-o t.iolog --scratch "$PWD/scratch" -o '|cat >piped' cat in
	count=$(calls t.jsonl length)
	grep -q '^openat(.*"in"' t.log
	cmp t.log piped
	iotrace replay t.iot | cmp - t.log
	same "$(($(wc -l <t.csv) - 1))" "$count"
	same "$(sqlite3 t.db 'select count(*) from calls')" "$count"
	same "$(awk '{ sum += $NF } END { print sum }' t.folded)" "$count"
	grep -q __libc_start t.folded
	jq -e '.traceEvents | length > 0' t.perfetto.json
	same "$(head -n 1 t.iolog)" "fio version 3 iolog"
}

@test "--format overrides the extension" {
	iotrace --format text -o t.json true
	grep -q '^execve(' t.json
	iotrace --json -o t.txt true
	same "$(jq -r .type t.txt | head -n 1)" header
}

@test "live text goes to stderr and a replay to stdout, with options on either side" {
	iotrace -e write -qq echo hi >out 2>err
	same "$(cat out)" hi
	contains "$(cat err)" '"hi\n"'
	iotrace -o t.bin echo hi >out 2>err
	same "$(cat err)" ""
	iotrace replay -qq t.bin -e write >again 2>err
	contains "$(cat again)" '"hi\n"'
	same "$(grep -c -v resumed again)" 1
}

@test "a binary trace on stdout keeps the command's output out of it" {
	set -o pipefail
	iotrace -o - --format binary echo hi 2>err | iotrace replay -e write - >again
	same "$(cat err)" hi
	contains "$(cat again)" '"hi\n"'
}

@test "-A appends, and without it the file starts afresh" {
	iotrace -o t.txt true
	iotrace -A -o t.txt true
	same "$(grep -c ^execve t.txt)" 2
	iotrace -o t.txt true
	same "$(grep -c ^execve t.txt)" 1
}

@test "a name takes the host, the pid and the rank" {
	OMPI_COMM_WORLD_RANK=7 start iotrace -o '%h-%p-%r-%%-%d.txt' true
	wait $!
	same "$(ls)" "$(uname -n)-$!-7-%-%d.txt"
}

@test "an output that is also the input is refused" {
	iotrace -o t.bin true
	cp t.bin copy
	ln -s t.bin other.txt
	run -1 iotrace replay -o other.txt t.bin
	contains "$output" "both an input and an output"
	cmp t.bin copy
}

@test "an output that fails does not stop the others" {
	run -125 iotrace -o /dev/full -o t.json dd if=/dev/zero of=out bs=1 count=2000 status=none
	contains "$output" "cannot write to /dev/full"
	same "$(calls t.json 'map(select(.name == "write")) | length')" 2000
}

@test "-ff writes a file for each process, and leaves a binary trace whole" {
	# shellcheck disable=SC2016
	iotrace -ff -o t -o t.bin sh -c 'echo $$ >parent; sh -c "echo \$\$ >child"; exit 0'
	same "$(echo t.[0-9]*)" "$(sed 's/^/t./' parent child | sort | xargs)"
	grep -q '^openat(.*"child"' "t.$(cat child)"
	run ! grep -q '^openat(.*"child"' "t.$(cat parent)"
	[ ! -e t ]
	iotrace replay -ff -o again t.bin
	cmp "t.$(cat child)" "again.$(cat child)"
}

@test "-ff serves more threads at once than it has fds" {
	cat >threads.py <<-'EOF'
		import os, threading
		fd = os.open("out", os.O_WRONLY | os.O_CREAT)
		barrier = threading.Barrier(100)
		def work():
		    for word in b"first", b"second":
		        os.write(fd, word)
		        barrier.wait()
		for _ in range(100):
		    threading.Thread(target=work).start()
	EOF
	(ulimit -n 48 && iotrace -ff -P out -e write -o t -o j.json /usr/bin/python3 threads.py)
	same "$(grep -l first t.* | xargs grep -l second | wc -l)" 100
	same "$(cat t.* | grep -c ' = [56]$')" 200
	for type in header end; do
		same "$(jq -r .type j.json.* | grep -c -x "$type")" 101
	done
}

@test "a replay that meets a file size limit or a closed pipe says so" {
	iotrace -o t.bin dd if=/dev/zero of=out bs=1 count=2000 status=none
	run -1 prlimit --fsize=4096 iotrace replay -o t.csv t.bin
	contains "$output" "cannot write to t.csv: File too large"
	run -1 iotrace replay -o '|true' -o t.json t.bin
	contains "$output" "Broken pipe"
	same "$(jq -r .type t.json | tail -n 1)" end
}

@test "/dev/stdout and /dev/stderr are the streams as they are, and keep what was there" {
	echo before | tee out >err
	iotrace -qq -e write -o /dev/stdout echo hi >>out
	same "$(grep -v resumed out | cut -c 1-6 | sort | xargs)" "before hi write("
	iotrace -qq -e write -o /dev/stderr echo hi >/dev/null 2>>err
	same "$(grep -v resumed err | cut -c 1-6 | xargs)" "before write("
}

@test "a FIFO is read whether its writer has left or wrote nothing" {
	iotrace -o t.bin true
	mkfifo brief
	for _ in {1..10}; do
		start cp t.bin brief
		same "$(iotrace replay brief)" "$(iotrace replay t.bin)"
	done
	start cp /dev/null brief
	run ! iotrace replay brief
	contains "$output" 'brief is empty'
}

@test "a bar on a terminal shows how far a slow reading is, and is gone before the report" {
	need script
	iotrace -o t.bin true
	# The bar is due 0.3 s after the start, and the sleep begins once the reader has opened the FIFO.
	mkfifo slow
	start bash -c '{ sleep 0.4; cat t.bin; } >slow'
	TERM=xterm run -0 script -qec 'iotrace report slow' /dev/null
	contains "${lines[0]}" $'\rreading: '
	contains "${lines[0]}" $'\r\r\e[K'
}
