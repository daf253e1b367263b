#!/usr/bin/env bats
# Reading traces that were made from synthetic events.
load ../common

TOOL=$BUILD_DIR/tests/store/trace_tool

# refused TRACE MESSAGE
refused() {
	run -1 --separate-stderr iotrace replay "$1"
	same "$output" ""
	# shellcheck disable=SC2154 # set by run
	same "$(wc -l <<<"$stderr")" 1
	contains "$stderr" "$2"
}

# patch_header TRACE OFFSET BYTE: changes the first header, and keeps its checksum right.
patch_header() {
	python3 - "$@" <<-'END'
		import sys, zlib
		with open(sys.argv[1], "r+b") as file:
		    header = bytearray(file.read(40))
		    header[int(sys.argv[2])] = int(sys.argv[3])
		    file.seek(0)
		    file.write(header + zlib.crc32(header).to_bytes(4, "little"))
	END
}

@test "a reader written from the format's description sees the same events" {
	need python3 zstd
	"$TOOL" random 1 600 '|cat >blocks.bin'
	"$TOOL" random 2 500 b.bin c.bin
	"$TOOL" copying 100 copying.bin
	iotrace replay -o merged.bin b.bin c.bin
	for trace in blocks.bin copying.bin merged.bin; do
		"$TOOL" dump "$trace" >expected
		python3 "$TESTS/store/read_trace.py" "$trace" >actual
		[ "$(wc -l <actual)" -gt 100 ]
		cmp actual expected
	done
}

@test "a trace of format version 1 opens whole, and its arguments mean what they meant" {
	run -0 iotrace replay --info - <"$TESTS/store/version-1.bin"
	contains "$output" "integrity  whole"
	run -0 iotrace replay -k -v -ttt -T -a 1 - <"$TESTS/store/version-1.bin"
	while read -r expected; do
		contains "$output" "$expected"
	done <<-'END'
		1700000000.000250 openat(AT_FDCWD</srv>, "a.txt", O_RDWR|O_CLOEXEC) = 3</srv/a.txt> <0.000012>
		> /srv/app(load_config+0x2c) [0x11d5] config.c:41
		st_ino=102, st_mode=S_IFREG|0644, st_nlink=1, st_uid=1000, st_gid=1001, st_blksize=4096
		st_blocks=8, st_size=6, st_atime=1600000001
		read(3</srv/a.txt>, "hello\n", 4096) = 6
		[{iov_base="ab", iov_len=2}, {iov_base="cde", iov_len=3}], 2) = 5
		F_SETLK, {l_type=F_WRLCK, l_whence=SEEK_SET, l_start=10, l_len=20}) = 0
		[{d_type=DT_DIR, d_name="sub"}, {d_type=DT_REG, d_name="a.txt"}]
		sin_port=htons(80), sin_addr=inet_addr("127.0.0.1")}, 16) = -1 ECONNREFUSED
		+++ exited with 1 +++
	END
}

@test "a later release's columns and records are passed over, and the records are told of" {
	need python3 zstd
	"$TOOL" copying 10 t.bin
	python3 - <<-'END'
		import struct, subprocess, zlib
		def zstd(data, *options):
		    return subprocess.run(["zstd", "-c", *options], input=data, stdout=-1, check=True).stdout
		trace = open("t.bin", "rb").read()
		end = 44 + struct.unpack_from("<I", trace, 12)[0]
		old = zstd(trace[44:end], "-d")
		end_of_sizes = 1 + old[0]
		assert max(old[1:end_of_sizes]) < 127
		new = bytes([old[0] + 1, old[1] + 1, *old[2:end_of_sizes], 3, 12]) + old[end_of_sizes:] + b"new"
		payload = zstd(new, f"--stream-size={len(new)}")
		header = bytearray(trace[:40])
		struct.pack_into("<I", header, 12, len(payload))
		struct.pack_into("<I", header, 36, zlib.crc32(payload))
		open("later.bin", "wb").write(header + struct.pack("<I", zlib.crc32(header)) + payload + trace[end:])
	END
	run -0 iotrace replay -o later.json later.bin
	contains "$output" "later.bin has events of a newer kind"
	iotrace replay --json t.bin | cmp - later.json
}

@test "merged runs do not share late ids" {
	need jq
	"$TOOL" random 1 300 a.bin b.bin
	iotrace replay -o ab.bin a.bin b.bin
	ids() { iotrace replay --json "$@" | jq -s '[.. | .late_id? // empty] | unique | length'; }
	same "$(ids a.bin) $(ids b.bin) $(ids a.bin b.bin) $(ids ab.bin a.bin)" "3 3 6 9"
}

@test "each sort of wrong input has its own message" {
	need python3
	: >empty.bin
	refused empty.bin "empty.bin is empty"
	echo 'only words' >text.bin
	refused text.bin "text.bin is text, not a binary trace"
	refused - "standard input is text" < <(cat text.bin)
	refused /bin/sh "is not an iotrace trace"
	refused /dev/zero "is not an iotrace trace"
	refused missing.bin "cannot read missing.bin: No such file"
	mkdir none
	"$TOOL" random 1 5 none/t.bin.old
	refused none "the directory none holds no traces"
	"$TOOL" random 1 5 newer.bin huge.bin
	patch_header newer.bin 8 2
	refused newer.bin "format version 2, and this iotrace reads up to 1"
	patch_header huge.bin 15 127
	refused huge.bin "past the limits"
}

@test "an output that is also an input is refused, under any name" {
	mkdir run
	"$TOOL" random 1 5 run/t.bin
	cp run/t.bin before
	ln run/t.bin link.json
	for output_name in run/t.bin ./run/../run/t.bin link.json; do
		run -1 iotrace replay -o "$output_name" run
		contains "$output" "both an input and an output"
	done
	run -1 bash -c 'iotrace replay run >>link.json'
	cmp before run/t.bin
	cp before run/t.bin.old
	run -1 iotrace replay -z -o run/t.bin run/t.bin.old
	cp before run/t.part000001.bin
	run -1 iotrace replay -o run/t.bin run/t.part000001.bin
	cmp before run/t.part000001.bin
}

@test "one bad file in a directory does not hide the others" {
	need jq
	mkdir run
	"$TOOL" copying 10 run/good.bin
	: >run/killed.bin
	echo notes >run/README
	run -3 iotrace replay -o out.json run
	same "$output" "iotrace: run/killed.bin is empty: nothing was recorded in it"
	same "$(calls out.json length)" 10
}

@test "a damaged trace gives a gap, one message and status 3, and so does its copy" {
	need jq
	"$TOOL" copying 10000 t.bin
	printf 'damage' | dd of=t.bin bs=1 seek=9000 conv=notrunc status=none
	run -3 iotrace replay -o out.json -o copy.bin t.bin
	same "${#lines[@]}" 1
	contains "$output" "the events of 1 block are missing"
	same "$(jq -r .type out.json | uniq | xargs)" "header call gap call end"
	run -3 iotrace replay -o piped.json - < <(cat t.bin)
	cmp out.json piped.json
	run -3 iotrace replay -o copy.json copy.bin
	cmp out.json copy.json
	run -3 iotrace replay --info t.bin
	contains "$output" "integrity  damaged"
}

@test "a missing part is damage, and a part alone is not" {
	"$TOOL" copying 10000 whole.bin
	mkdir parts
	iotrace replay --rotate 4K -o parts/t.bin whole.bin
	same "$(find parts -type f -size +4096c)" ""
	run -0 iotrace replay --info parts/t.part000002.bin
	contains "$output" "integrity  partial"
	cat parts/t.part*.bin parts/t.bin | iotrace replay - | cmp - <(iotrace replay whole.bin)
	rm parts/t.part000002.bin
	run -3 iotrace replay -o /dev/null parts
	contains "$output" "parts/t.part000003.bin: the part before this one is missing"
}

@test "2,000 traces merge in time order under a limit of 1,024 fds" {
	need jq
	mkdir run
	"$TOOL" random 1 4 run/{1..2000}.bin
	(ulimit -n 1024 && "$TOOL" dump run >events && iotrace replay --info --json run >info)
	same "$(jq -s 'map(select(.whole) | .rank) | unique | length' info)" 2000
	same "$(wc -l <events)" 10000
	grep -v -E '^(call|pending) ' events | cut -d ' ' -f 2 | sort -c
}

@test "copies of one trace are separate runs" {
	need jq
	"$TOOL" copying 10 a.bin
	cp a.bin b.bin
	iotrace replay -o files.json a.bin b.bin
	cat a.bin b.bin | iotrace replay -o stream.json -
	same "$(calls files.json length) $(calls stream.json length)" "20 20"
}

@test "a trace that grew while it was read is not called cut short" {
	"$TOOL" copying 10000 whole.bin
	head -c 9000 whole.bin >t.bin
	mkfifo printed
	start iotrace replay -o printed t.bin 2>errors
	# The output is opened after the input, and is more than a pipe holds.
	{ tail -c +9001 whole.bin >>t.bin && cat >/dev/null; } <printed
	wait "$!" || same "$?" 3
	contains "$(cat errors)" "still being written"
}

@test "--follow takes a file that grows by pieces of blocks" {
	"$TOOL" copying 10000 whole.bin
	: >t.bin
	start iotrace replay --follow -o followed t.bin
	head -c 9000 whole.bin >>t.bin
	wait_until test -s followed
	tail -c +9001 whole.bin >>t.bin
	wait "$!"
	iotrace replay whole.bin | cmp - followed
}

@test "--follow says when it sees no writer, and a signal ends it with its outputs complete" {
	need jq
	"$TOOL" copying 10000 whole.bin
	head -c 9000 whole.bin >t.bin
	start iotrace replay --follow -o followed.json -o t.perfetto.json t.bin 2>errors
	wait_until grep -q "no writer can be seen" errors
	[ -s followed.json ]
	kill -TERM "$!"
	wait "$!" || same "$?" 3
	[ "$(jq '.traceEvents | length' t.perfetto.json)" -gt 1000 ]
}

@test "a trace or a log is opened once" {
	need strace
	iotrace -o t.bin true
	strace -o log true
	for input in t.bin log; do
		ASAN_OPTIONS=detect_leaks=0 strace -e trace=openat -o opens iotrace replay -q "$input" >/dev/null
		same "$(grep -c "\"$input\"" opens)" 1
	done
	run -1 iotrace report t.bin log
	contains "$output" "read an strace log alone"
	run -1 iotrace report log t.bin
	contains "$output" "give traces, or one strace log"
}
