#!/usr/bin/env bats
# Bad input: one clear line and the right status, before the command starts.

load ../common

# refused MESSAGE-PART ARGUMENT...
refused() {
	local part=$1 message status=0
	shift
	message=$(iotrace "$@" 2>&1) || status=$?
	contains "$message" "$part"
	same "$status" "${EXPECTED:-2}"
	[[ $message == "iotrace: "* && $message != *$'\n'* ]]
	[ ! -e ran ]
}

@test "an unknown flag, call, class or value suggests the nearest" {
	refused "did you mean --color?" --colour never touch ran
	refused "did you mean --slower-than?" --slowerthan=1s touch ran
	refused "unknown option -j" -fj touch ran
	refused "did you mean 'openat'?" -e trace=read,opnat touch ran
	refused "did you mean '%file'?" -e trace=%fiel touch ran
	refused "did you mean -e trace=?" -e trcae=read touch ran
	refused "did you mean 'SIGTERM'?" -e signal=SIGTREM touch ran
	refused "did you mean 'failed'?" -e status=fail touch ran
	refused "did you mean 'json'?" --format jsno touch ran
	refused "did you mean 'calls'?" -c -S cals touch ran
	refused "choose from auto, always, never" --color purple touch ran
}

@test "what strace has and iotrace lacks is refused by name" {
	for flag in -b -d -D -F -i -I -n -O -U -X -Y --daemonize --instruction-pointer --tips; do
		refused "strace's $flag is not supported; " "$flag" touch ran
	done
	refused "strace's -e raw= is not supported" -e raw=read touch ran
	refused "strace's class '%memory'" -e trace=%memory touch ran
	refused "'futex' is not an I/O call" -e trace=futex touch ran
	refused "--json has nanoseconds" --syscall-times=ns touch ran
}

@test "a bad value says what to give" {
	refused "-s needs a value" -s
	refused "--fast takes no value" --fast=yes touch ran
	for size in -1 many 99999999999999999999 ''; do
		refused "a number of bytes" -s "$size" touch ran
	done
	refused "such as 200ms" --duration soon touch ran
	refused "above zero" --duration 0 touch ran
	refused "with its unit" --slower-than 10 touch ran
	refused "from 1 to 1024" --stack-depth 5000 touch ran
	refused "fd numbers" -e read=stdin touch ran
	refused "is empty" -e trace= touch ran
	refused "bad pattern" -e 'trace=/(' touch ran
	refused "no call matches" -e trace=/zzz touch ran
	refused "too complex" -e 'trace=/(a{99}){99}' touch ran
	refused "a ! goes first" -e 'trace=read,!write' touch ran
	refused "needs a path" -P '' touch ran
	refused "a clock time" replay --since 25:00 t.bin
	refused "a clock time" replay --since 2025-02-30 t.bin
}

@test "a rotation that could be a size or a time is refused with both spellings" {
	refused "write 10MB or 10min" -o t.bin --rotate 10m touch ran
	refused "write 60B or 60s" -o t.bin --rotate 60 touch ran
	for limit in 10M 10mb 1.5GiB 65536 10min 1.5s 200ms 1h; do
		iotrace --rotate "$limit" --version
	done
}

@test "options that contradict each other or do nothing are refused" {
	refused "nothing to trace"
	refused "cannot both attach and run" -p 0 touch ran
	refused "contradicts" -z -Z touch ran
	refused "at most one -o" --json -o a -o b touch ran
	refused "add -o FILE" --format binary touch ran
	refused "need a binary trace" --rotate 1MB touch ran
	refused "add --scratch DIR" -o t.iolog touch ran
	refused "for folded stacks" --weight bytes touch ran
	refused "report --by call --json" -c --json touch ran
	refused "swap them" replay --since 2s --until 1s t.bin
	refused "go with --execute" replay --dry-run -o t.txt t.bin
	refused "goes with --list" --arch i386
	same "$(ls)" ""
}

@test "an option of another command says whose it is" {
	refused "-p is for tracing" replay -p 0 t.bin
	refused "--info is an option of iotrace replay" --info t.bin
	refused "does not apply to iotrace replay" replay -e inject=read:error=EIO t.bin
	refused "must come before the options" -f report t.bin
	refused "replay needs a trace" replay
	refused "traces or a command, not both" report t.bin -- touch ran
}

@test "one file named twice is refused, under any name" {
	echo precious >old
	ln old hard
	ln -s . here
	ln -s new dangling
	refused "the same file" -o old -o hard touch ran
	refused "the same file" -o new -o here/new touch ran
	refused "the same file" -o new -o dangling touch ran
	refused "the same file" -o - -o - touch ran
	same "$(cat old)" precious
	[ ! -e new ]
}

@test "an unwritable output stops the run and spoils no other output" {
	echo precious >old.txt
	EXPECTED=125 refused "cannot write to missing/t.txt" -o old.txt -o new.json -o missing/t.txt touch ran
	EXPECTED=125 refused "cannot write to missing/t.TID" -ff -o missing/t touch ran
	same "$(ls)" old.txt
	same "$(cat old.txt)" precious
}

@test "a message stays one line of text whatever was typed" {
	refused '\x1b[31m\nx' -e $'trace=\e[31m\nx' touch ran
}

@test "the command's own flags are left to it, and -- protects its name" {
	same "$(iotrace -o /dev/null echo -c --json -- -o)" "-c --json -- -o"
	printf '#!/bin/sh\necho mine\n' >report
	chmod +x report
	same "$(PATH=$PWD:$PATH iotrace -o /dev/null -- report)" mine
}

@test "help that cannot be written is a failure" {
	run -1 sh -c 'iotrace --help >/dev/full'
	contains "$output" "cannot write to standard output"
}
