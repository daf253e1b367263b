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
	for flag in -b -d -D -F -I -N -O -U -X --daemonize --tips; do
		refused "strace's $flag is not supported; " "$flag" touch ran
	done
	refused "strace's -e raw= is not supported" -e raw=read touch ran
	refused "strace's class '%memory'" -e trace=%memory touch ran
	refused "'futex' is not an I/O call" -e trace=futex touch ran
	refused "choose from s, ms, us, ns" --syscall-times=minutes touch ran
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
	for limit in 10M 10mb 1.5GiB 65536 10min 1.5s 200ms 1h 1m30s; do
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

@test "what writes only text or JSON never takes the name of a trace or an export" {
	refused "--info writes text or JSON" replay --info -o other.bin t.bin
	refused "--execute writes text or JSON" replay --execute again -o t.csv t.bin
	refused "compare writes text or JSON" compare -o page.htm a.bin b.bin
	refused "choose text or json" replay --info --format csv t.bin
	refused "give -o once" replay --execute again -o a -o b t.bin
	iotrace -o t.bin true
	iotrace replay --info -o %r.JSON t.bin
	same "$(jq -r .type 0.JSON)" info
}

@test "strace's long forms mean what the letters mean" {
	iotrace -o t.bin sh -c 'printf "a\1"; printf b' >/dev/null
	means() { same "$(iotrace replay "${@:2}" t.bin)" "$(iotrace replay "$1" t.bin)"; }
	means -v --abbrev=none
	means -a40 -v -e abbrev=all
	means -qq --quiet=exit
	means -q -e q=attach
	means -x --strings-in-hex=non-ascii
	means -xx --strings-in-hex
	means -xx --strings-in-hex=all
	means -yy --decode-fds=socket
	means -tt --timestamps=format:time,precision:us
	refused "choose from none, time, unix" --timestamps=calendar touch ran
	refused "a list with commas" -e signal= touch ran
	refused "use trace, signal" -e nonsense=1 touch ran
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

@test "a command that is none gets what was probably meant, and the status of a failed exec" {
	iotrace -o t.bin true
	EXPECTED=127 refused "did you mean iotrace --help?" help report
	EXPECTED=127 refused "did you mean iotrace report?" reprot t.bin
	EXPECTED=127 refused "write -p 4242" 4242
	EXPECTED=127 refused "write -E A=/b" A=/b touch ran
	EXPECTED=127 refused "leave out the quotes" 'touch ran'
	EXPECTED=127 refused "iotrace replay t.bin" t.bin
	EXPECTED=126 refused "iotrace replay ./t.bin" ./t.bin
	EXPECTED=126 refused "it is a directory" "$PWD"
	EXPECTED=127 refused "write -E A=b" report -- A=b touch ran
}

@test "a program whose name looks like a slip still runs" {
	for name in help reprot 4242 A=b 'a b' x.bin; do
		cp /bin/true "$name"
		iotrace -o /dev/null "./$name"
		PATH=$PATH: iotrace -o /dev/null "$name"
	done
}

@test "a missing dash, a missing -- and a missing value are named" {
	iotrace -o t.bin true
	refused "write --help" -help
	refused "write --slower-than=1ms" -f -slower-than=1ms touch ran
	refused "write iotrace report -- touch" report touch -m ran
	refused "write iotrace report -- /bin/touch" report /bin/touch ran
	refused "a file's name first" -o -f touch ran
	refused "--execute DIR TRACE" replay --execute t.bin
	refused "--execute DIR TRACE" replay --execute t.bin .
	refused "--by thread" report -ff -- touch ran
}

@test "--help and --version end the reading of any command line" {
	for command in '' replay report compare; do
		help=$(iotrace ${command:+"$command"} --help)
		same "$(iotrace ${command:+"$command"} -P '' --help --nonsense)" "$help"
		same "$(iotrace ${command:+"$command"} -o --help)" "$help"
		same "$(iotrace ${command:+"$command"} --version -j)" "$(iotrace -V)"
	done
	lacks "$(iotrace report --help)" -ff
}

@test "text into a file named as a page comes with a hint" {
	contains "$(iotrace --force -o t.html true 2>&1)" "iotrace report -o t.html"
	same "$(iotrace report -o t.html -- true 2>&1)" ""
}

@test "a replay says when it is asked for more than was recorded" {
	hints() { { iotrace replay "$@" >/dev/null; } 2>&1; }
	iotrace -o plain.bin true
	iotrace -k -s 99 -e openat -o rich.bin true
	contains "$(hints -k plain.bin)" "record it with -k"
	contains "$(hints -s 99 plain.bin)" "only 32 bytes"
	contains "$(hints -e read=3 plain.bin)" "only 32 bytes"
	contains "$(hints -e poll plain.bin)" "-e trace=all"
	contains "$(hints -e read rich.bin)" "recorded with a filter"
	contains "$(hints -e read,poll plain.bin)" "calls of 'poll'"
	contains "$(hints -e %process plain.bin)" "-e trace=all"
	contains "$(hints -e openat,read rich.bin)" "no calls of 'read'"
	iotrace -e all -o all.bin true
	same "$(hints -e read,poll,%process all.bin)" ""
	same "$(hints -k -s 99 -e %open rich.bin)" ""
	same "$(hints -e fsync plain.bin)" ""
	same "$(hints -q -k plain.bin)" ""
}
