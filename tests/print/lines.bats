#!/usr/bin/env bats
# Text and JSON lines, --list and --describe.

load ../common

made_up() {
	"$BUILD_DIR/tests/print/made_up_events" "$@"
}

# first_args FILE NAME: the arguments of the first such call after common_calls has started.
first_args() {
	calls "$1" ".[map(.args.pathname) | index(\"the calls begin\"):] |
		map(select(.name == \"$2\"))[0].args"
}

@test "each type of event has its text line, whatever the local time zone" {
	TZ=XYZ-9 made_up text story >actual
	diff - actual <<'END'
21:13:20.001000 read(3</f\377>(deleted),  <unfinished ...>
21:13:20.002000 dup2(0, 0)              = -1 EIO (Input/output error) (INJECTED) <0.000005> [tag word]
 > /app(inner) [0x11d5] a.c:7 (inlined)
 > /app(outer\x1b+0x2c) [0x11d5] a.c:41
 > [jit]() [0x5000]
 > ... (truncated)
21:13:20.003000 <... read resumed>"hi", 9) = 2 <0.002000>
 > /app(inner) [0x11d5] a.c:7 (inlined)
 > /app(outer\x1b+0x2c) [0x11d5] a.c:41
 > [jit](word+0x0) [0x5000]
 > ... (truncated)
[pid   101] 21:13:20.005000 read(3</f\377>(deleted), "hi", 9) = 2 [io_uring depth 4] <at most 0.002000>
[pid   101] 21:13:20.006000 read(3</f\377>(deleted),  <unfinished ...>) = ?
[pid   100] 21:13:20.007000 +++ superseded by execve in pid 101 +++
[pid   100] 21:13:20.008000 --- SIGCHLD {si_signo=SIGCHLD, si_code=CLD_KILLED, si_pid=102, si_uid=5, si_status=SIGTERM} ---
[pid   100] 21:13:20.009000 --- SIGSEGV {si_signo=SIGSEGV, si_code=SEGV_MAPERR, si_addr=0x10} ---
[pid   100] 21:13:20.010000 --- stopped by SIGTSTP ---
[pid   100] 21:13:20.011000 --- probe word:word(-1, "word", ?) ---
[pid   100] 21:13:20.012000 --- gap: tracing was paused [count 6] <1.000000> ---
[pid   101] 21:13:20.013000 +++ exited with 2 +++
[node rank 3] [pid   100] 21:13:20.014000 +++ killed by SIGABRT (core dumped) +++
END
}

@test "colour changes neither the text nor its columns" {
	made_up color story >colored
	grep -q $'\033\\[31m-1 EIO' colored
	same "$(sed $'s/\033\\[[0-9]*m//g' colored)" "$(made_up text story)"
}

@test "a terminal gets colour unless NO_COLOR is set, and a file never does" {
	need script
	contains "$(NO_COLOR='' TERM=xterm script -qc 'iotrace true' /dev/null)" $'\033[1mexecve'
	contains "$(NO_COLOR=1 TERM=xterm script -qc 'iotrace true' /dev/null)" 'execve("'
	iotrace -o file true
	contains "$(cat file)" 'execve("'
}

@test "the manual page names every JSON type and key" {
	made_up json story >story.json
	same "$(jq -r .type story.json | sort -u | xargs)" \
		"call end exec exit gap header name pending probe signal spawn"
	for word in $(jq -r '.type, (del(.args) | .. | objects | keys[])' story.json | sort -u); do
		grep -Eq "^\\.(B|BR|SS) (.* )?$word( |\$)" "$SOURCE_DIR/man/iotrace-output.5" ||
			same "$word" "a word in iotrace-output.5"
	done
}

@test "JIT code that is named as the runtime's is not the site" {
	made_up json named >named.json
	same "$(calls named.json 'map(.stack[0].func, .site.func)')" '["node:fs.write","save"]'
}

@test "random memory and damaged bytes still give valid JSON" {
	made_up json noise >noise.json
	/usr/bin/python3 -c '
import json, sys
def refuse_duplicates(pairs):
    assert len(dict(pairs)) == len(pairs) or "a\"" in pairs[0][0], pairs
lines = sys.stdin.buffer.read().decode("utf-8").split("\n")[:-1]
assert len(lines) > 10000
for line in lines:
    json.loads(line, object_pairs_hook=refuse_duplicates)
' <noise.json
}

@test "random memory and damaged bytes put no control byte in the text" {
	made_up text noise >noise.txt
	[ "$(wc -l <noise.txt)" -gt 10000 ]
	LC_ALL=C run ! grep -a '[^ -~]' noise.txt
}

@test "JSON has the decoded arguments by name" {
	iotrace -e trace=%file,%desc,%network -o run.json common_calls
	same "$(first_args run.json openat)" \
		'{"dirfd":"AT_FDCWD","pathname":"data","flags":"O_RDWR|O_CREAT|O_TRUNC|O_CLOEXEC","mode":"0640"}'
	same "$(first_args run.json write | jq -r .buf_hex)" 61090a225c0031ff1b383c3e
	same "$(first_args run.json pwrite64)" '{"fd":3,"buf":"far","count":3,"offset":4886718345}'
	same "$(first_args run.json sendfile | jq .offset)" 1
	same "$(first_args run.json statx | jq -c '.statxbuf | [.stx_ino, .stx_size, .stx_mtime]')" \
		"[$(stat -c %i data),7,{\"tv_sec\":1700000000,\"tv_nsec\":5}]"
	same "$(first_args run.json getdents64 | jq -r '.dirp[] | .d_name + ":" + .d_type' |
		LC_ALL=C sort | xargs)" "..:DT_DIR .:DT_DIR fifo:DT_FIFO link:DT_LNK moved:DT_REG sub:DT_DIR"
	same "$(first_args run.json connect | jq -c .addr)" '{"sa_family":"AF_UNIX","sun_path":"socket"}'
	same "$(first_args run.json recvmsg | jq -c '.msg.msg_control[0].cmsg_data')" '[6]'
	same "$(first_args run.json pselect6 | jq -c .readfds)" '{"fds":[4,5],"ready":[4]}'
}

@test "-v shows the whole of a stat, and directory entries" {
	echo hello >file
	touch -d '2020-01-02 03:04:05.5 UTC' file
	TZ=XYZ+1 iotrace -v -o trace find . -name file -size +0
	contains "$(cat trace)" "st_mtime=1577934245 /* 2020-01-02T02:04:05.500000000-0100 */"
	contains "$(cat trace)" "st_ino=$(stat -c %i file), st_mode=S_IFREG|0$(stat -c %a file), st_nlink=1"
	contains "$(cat trace)" '{d_type=DT_REG, d_name="file"}'
}

@test "-s 0 records no data, yet paths are whole" {
	echo secret >a-name-that-is-longer-than-thirty-two-bytes
	iotrace -s 0 -o trace cat a-name-that-is-longer-than-thirty-two-bytes | cat
	contains "$(cat trace)" '"a-name-that-is-longer-than-thirty-two-bytes"'
	contains "$(cat trace)" '""..., 7'
	lacks "$(cat trace)" secret
}

@test "the times of -t, -ttt and -r agree with the clock and the zone" {
	before=$(date +%s)
	TZ=XYZ-5:30 iotrace -o run.bin true
	epoch=$(iotrace replay -ttt run.bin | sed -n '1s/\..*//p')
	[ "$before" -le "$epoch" ]
	[ "$epoch" -le "$(date +%s)" ]
	same "$(TZ=UTC iotrace replay -t -r run.bin | sed -n '1s/ execve.*//p')" \
		"$(TZ=XYZ-5:30 date -d "@$epoch" +%T) (+     0.000000)"
}

@test "--list and --describe follow --arch" {
	same "$(iotrace --list --arch i386 | awk '$1 == "_llseek" { print $2, $3 }')" "140 seek"
	lacks "$(iotrace --list --arch aarch64)" dup2
	contains "$(iotrace --describe openat --arch aarch64)" "O_DIRECT=0x10000 "
	contains "$(iotrace --describe openat --arch x86_64)" "O_DIRECT=0x4000 "
	contains "$(iotrace --describe read)" "0 on x86_64, 3 on i386, 63 on aarch64"
}

@test "--describe refuses what it does not know, and suggests the nearest" {
	run -2 iotrace --describe opnat
	contains "$output" "did you mean 'openat'"
	run -2 iotrace --describe dup2 --arch aarch64
	run -2 iotrace --list --arch sparc
	contains "$output" "use x86_64, i386 or aarch64"
}
