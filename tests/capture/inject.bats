#!/usr/bin/env bats
load ../common

@test "when= picks the calls that strace picks" {
	need strace
	local when
	for when in 3 3+ 2+3 2..5 2..7+2 4..6+; do
		same "$(iotrace -P out -e "inject=write:error=EIO:when=$when" -o /dev/null tampered write 8)" \
			"$(strace -P "$PWD/out" -e "inject=write:error=EIO:when=$when" -o /dev/null tampered write 8)"
	done
}

@test "ENOSPC in its third write makes cp report a full disk" {
	head -c 1M /dev/urandom >source
	run -1 iotrace -e inject=write:error=ENOSPC:when=3 -o text -o trace.json cp --reflink=never source copy
	contains "$output" "No space left on device"
	same "$(grep -c 'ENOSPC.*(INJECTED)' text)" 1
	same "$(wc -c <copy)" "$(calls trace.json 'map(select(.op == "write" and (.path | endswith("/copy"))).bytes) | add')"
}

@test "ENOSPC in the third pwrite64 to its database makes sqlite3 report a full disk" {
	need sqlite3
	run ! iotrace -P db -e inject=pwrite64:error=ENOSPC:when=3 -o /dev/null \
		sqlite3 db 'create table t(n); insert into t values(1); insert into t values(2)'
	contains "$output" "database or disk is full"
	same "$(sqlite3 db 'pragma integrity_check')" ok
}

@test "a failed close or open leaves the fd model right" {
	cat >script.py <<-'END'
		import os
		fd = os.open("out", os.O_WRONLY | os.O_CREAT)
		os.write(fd, b"abc")
		for attempt in (lambda: os.close(fd), lambda: os.open("out", os.O_RDONLY)):
		    try: attempt()
		    except OSError as error: print(error.errno)
		os.write(fd, b"de")
	END
	run -0 iotrace -P out -e inject=close:error=EIO -e inject=openat:error=EACCES:when=2 -o trace.json python3 script.py
	same "${lines[*]}" "5 13"
	same "$(calls trace.json 'map(select(.op == "write") | [.path, .offset])')" "[[\"$PWD/out\",0],[\"$PWD/out\",3]]"
}

@test "short= shortens reads without losing data" {
	seq 1000 >numbers
	iotrace -P numbers -e inject=read:short=100 -o trace.json dd if=numbers of=copy bs=4096 status=none
	cmp numbers copy
	same "$(calls trace.json 'map(select(.op == "read").bytes) | [max, add]')" "[100,$(wc -c <numbers)]"
}

@test "chance= is random, and the same for the same seed" {
	failing() { iotrace -P out -e "inject=write:error=EIO:chance=$1:seed=$2" -o /dev/null tampered write 400; }
	local first failures
	first=$(failing 0.25 1)
	failures=$(grep -o EIO <<<"$first" | wc -l)
	((failures > 60 && failures < 140))
	same "$(failing 25% 1)" "$first"
	[ "$(failing 0.25 2)" != "$first" ]
}

@test "a delay holds its call for at least that long, and holds no other task" {
	iotrace -P out -e inject=write:delay_enter=50ms:delay_exit=30000 -o trace.json tampered write 2
	same "$(calls trace.json 'map(select(.op == "write")) | [.[0].dur >= 50e6, .[1].ts - .[0].ts >= 80e6]')" '[true,true]'

	run -0 iotrace -f -P out -e inject=write:delay_enter=1h -o text sh -c \
		'tampered write 1 & until grep -qs "write(.*unfinished" text; do :; done; kill -KILL $!; echo went on'
	same "$output" "went on"
}

@test "a detach ends a delay" {
	mkfifo go
	exec 5<>go
	start tampered write 2 wait <&5 >results
	local program=$!
	wait_until test -e out
	start iotrace -q -p "$program" -e inject=write:error=EIO:delay_enter=1h -o text
	wait_until grep -qs 'read.*unfinished' text
	echo >&5
	wait_until grep -qs 'write.*unfinished' text
	kill -TERM "$!"
	wait "$program"
	same "$(cat results)" "EIO 10"
}

@test "i386 programs are tampered with alike" {
	[ "$(uname -m)" = x86_64 ] || skip "i386 needs x86_64"
	cc32 -o tampered32 "$TESTS/programs/tampered.c"
	same "$(iotrace -P out -e inject=write:error=ENOSPC:when=2 -o /dev/null ./tampered32 write 3)" "10 ENOSPC 10"
	same "$(iotrace -P out -e inject=writev:short=4 -o /dev/null ./tampered32 writev 1)" 4
	same "$(iotrace -e inject=/^send:short=3 -o /dev/null ./tampered32 send 1)" 3
	same "$(iotrace -e inject=/^send:short=3 -o /dev/null ./tampered32 sendmsg 1)" 3
}

@test "a rule that never applied is reported, and --fast gives way" {
	run -0 iotrace --fast -e inject=fsync:error=EIO -o /dev/null true
	contains "$output" "inject=fsync:error=EIO never applied"
	contains "$output" "using stops instead"
}

@test "a bad expression is refused in one line, before the command starts" {
	local case
	for case in 'write|does nothing' 'write:error=ENOPE|an errno' 'write:error=EIO:retval=1|exclude' \
		'write:error=EIO:when=0|counting from 1' 'write:error=EIO:when=5..2|counting from 1' \
		'write:error=EIO:chance=2|a share' 'write:poke_enter=@arg1=00|not a setting' \
		'fsync:short=1|none of its calls' 'wrte:error=EIO|write' 'write:signal=9:signal=9|twice' \
		':error=EIO|no call' 'write:delay_exit|a time' 'write:retval=-5|not negative'; do
		run -2 iotrace -e "inject=${case%|*}" touch ran
		contains "$output" "${case#*|}"
		same "${#lines[@]}" 1
	done
	[ ! -e ran ]
}
