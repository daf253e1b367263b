#!/usr/bin/env bats
# Command lines that strace's users know by heart, held against strace itself.
# shellcheck disable=SC2030,SC2031 # each test has its own WORK

load ../common

setup() {
	common_setup
	need strace
	seq 1000 >in
	WORK=(sh -c 'dd if=in of=out bs=100 status=none; head -c 10 missing; exit 0')
}

# both OPTION...: traces the same work into ours and theirs.
both() {
	iotrace -o ours "$@" "${WORK[@]}" 2>/dev/null
	strace -y -o theirs "$@" "${WORK[@]}" 2>/dev/null
}

# As both, but a call that happens to be slow keeps to one line, as it does in strace.
both_in_whole_lines() {
	both -e status=successful,failed "$@"
}

call_counts() {
	grep -v -E 'MAP_ANONYMOUS|resumed>' "$1" | sed -n -E 's/^(\[pid +[0-9]+\] |[0-9]+ +)?([a-z0-9_]+)\(.*/\2/p' |
		sort | uniq -c
}

# table FILE: name, calls and errors, which both tables have in the same columns.
table() {
	awk '/^ *[0-9]/ { print $NF, substr($0, 32, 9) + 0, substr($0, 42, 9) + 0 }' "$1"
}

@test "well-known filters choose the calls that strace chooses" {
	for line in '-e trace=file' '-e open,openat' '-e trace=%desc' '-e status=failed -e trace=%file' \
		'--failed-only --trace=openat' '-z -e trace=/^read' '-e %%stat'; do
		read -r -a words <<<"$line"
		both -f "${words[@]}"
		[ -n "$(call_counts theirs)" ]
		same "$(call_counts ours)" "$(call_counts theirs)"
	done
}

@test "-s, -x, -a, -qq and -e read= print what strace prints" {
	WORK=(dd if=in of=out bs=70 count=1 status=none)
	for line in '-s 999' -s0 -x '-a 90 -s 4' '-e read=0' '-e write=all' '--string-limit=5'; do
		read -r -a words <<<"$line"
		touch out
		both_in_whole_lines -qq -e read,write -P "$PWD/in" -P "$PWD/out" "${words[@]}"
		[ -s theirs ]
		same "$(cat ours)" "$(cat theirs)"
	done
}

@test "times have strace's shape, in their short and long forms" {
	WORK=(cat in)
	for line in '-tt -T' -t -ttt -r --absolute-timestamps=unix,us '--timestamps --syscall-times'; do
		read -r -a words <<<"$line"
		both_in_whole_lines -qq -a 0 -e close -P "$PWD/in" "${words[@]}" >/dev/null
		[ -s theirs ]
		same "$(sed 's/[0-9]/0/g; s/<0*\./</' ours)" "$(sed 's/[0-9]/0/g; s/<0*\./</' theirs)"
	done
}

@test "naming open or stat alone earns a hint" {
	run -0 iotrace -e open true
	contains "$output" "most programs call openat"
	run -0 iotrace -e stat true
	contains "$output" "most programs call newfstatat"
	run -0 iotrace -e open,openat true
	lacks "$output" "most programs"
}

@test "-c counts the calls and errors that strace -c counts" {
	both -f -c -S name -e trace=%file,read,write,close
	contains "$(table theirs)" openat
	same "$(table ours)" "$(table theirs)"
}

@test "-c adds up the bytes, and -S sorts" {
	iotrace -f -c -S calls -P in -P out -o t.txt "${WORK[@]}"
	same "$(awk '$NF == "write" { print $(NF - 1) }' t.txt)" "$(wc -c <in)"
	table t.txt | sed '$d' | sort -c -s -k 2,2nr
	iotrace -f -c -o t.txt "${WORK[@]}"
	grep '^ *[0-9]' t.txt | sed '$d' | sort -c -s -k 2,2nr
}

@test "-C puts the table after the lines, in a file or a pipe, live or on replay" {
	iotrace -f -C -o both.txt -o '|cat >piped' -o t.bin "${WORK[@]}"
	{ iotrace replay t.bin && iotrace replay -c t.bin; } | cmp - both.txt
	cmp both.txt piped
	iotrace replay -C t.bin | cmp - both.txt
	contains "$(tail -n 1 both.txt)" total
}

@test "-c beside a binary trace prints the table and records every call" {
	iotrace -c -o t.bin true 2>table
	iotrace replay -c t.bin | cmp - table
	contains "$(iotrace replay t.bin)" execve
}

@test "-s 999 -p shows a long buffer of a running process" {
	mkfifo fifo
	start cat fifo >out
	reader=$!
	exec 5>fifo
	start iotrace -s 999 -o t.txt -p "$reader" 5>&-
	wait_until grep -q -s 'read(' t.txt
	printf '%0500d' 7 >&5
	exec 5>&-
	wait $!
	contains "$(cat t.txt)" "\"$(cat out)\""
	same "$(wc -c <out)" 500
}

@test "-yy shows endpoints, also from a trace that was recorded without it" {
	server='import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1]); s.close()'
	port=$(iotrace -yy -e close -o t.txt /usr/bin/python3 -I -S -c "$server")
	contains "$(cat t.txt)" "TCP:[127.0.0.1:$port]"
	port=$(iotrace -o t.bin /usr/bin/python3 -I -S -c "$server")
	contains "$(iotrace replay -yy -e close t.bin)" "TCP:[127.0.0.1:$port]"
}
