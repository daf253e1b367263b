#!/usr/bin/env bats
# Each variant of a call means the same to the fd model, the engines and the analysis.
load ../common
load ../analyze/report

# build_for ARCH: builds ./meanings, and lists that architecture's calls.
build_for() {
	if [ "$1" = i386 ]; then
		[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
		cc32 -D_FILE_OFFSET_BITS=64 -o meanings "$TESTS/event/meanings.c" ||
			cannot_run "gcc -m32 does not work"
	else
		cc -D_GNU_SOURCE -o meanings "$TESTS/event/meanings.c"
	fi
	iotrace --list --arch "$1" >table
}

number() {
	awk -v name="$1" '$1 == name { print $2 }' table
}

# findings_of SCENARIO CALL
findings_of() {
	rm -f data name*
	report -- ./meanings "$1" "$(number "$2")" && ids
}

# path_of CALL: the file that the call acts on when it is given /proc/self/fd/9.
path_of() {
	iotrace -e "trace=$1" -o trace.json -- ./meanings examine-link "$(number "$1")" &&
		calls trace.json 'last.path'
}

@test "a file that was resized, on i386 too, is worth examining again" {
	build_for i386
	same "$(findings_of resize-fd fadvise64)" repeated-stat
	for call in truncate truncate64; do
		same "$(findings_of resize-path "$call")" ""
		same "$(stat -c %s data)" 399
		same "$(findings_of resize-fd "f$call")" ""
		same "$(stat -c %s data)" 399
	done
}

@test "looking for a name before mknod makes it is no failed lookup" {
	build_for "$(uname -m)"
	same "$(findings_of make-names fchmodat)" failed-lookups
	same "$(findings_of make-names mknodat)" ""
	[ -f name399 ]
}

@test "no lstat of i386 follows a link" {
	build_for i386
	for call in stat stat64 oldstat; do
		same "$(path_of "$call")" "$PWD/data"
		[[ "$(path_of "${call/stat/lstat}")" = /proc/*/fd/9 ]]
	done
}

@test "an ignored signal does not end a vectored read from a socket with a timeout" {
	build_for "$(uname -m)"
	for call in readv preadv2; do
		./meanings timed-read "$(number "$call")"
		iotrace -o trace.json -- ./meanings timed-read "$(number "$call")"
	done
}
