#!/usr/bin/env bats
# The text is strace's, apart from spacing.

load ../common

# Leaves out what differs between two runs, and the anonymous mappings that only strace shows.
normalise() {
	# strace 6.13 shows an epoll event's data as one number.
	sed -E -e '/MAP_ANONYMOUS/d' -e 's/\{u32=591751049, u64=4886718345\}/0x123456789/' \
		-e 's/ +/ /g; s/0x[0-9a-f]{7,}/ADDRESS/g; s/(pipe|socket):\[[0-9]+\]/\1/g' \
		-e 's/(f_bfree|f_bavail|f_ffree|si_pid|l_pid)=[0-9]+/\1/g; s/, si_utime=.*\}/}/' \
		-e 's|/proc/[0-9]+|/proc/PID|g; s/\\x3a\\x5b(\\x3[0-9])+//g'
}

# in_new_directory COMMAND...
in_new_directory() {
	rm -rf run
	mkdir run
	(cd run && TZ=XYZ-5:30 "$@" </dev/null >../stdout 2>../stderr)
}

# same_as_strace ARCH FIRST_LINE [OPTION...] COMMAND...: compares from the first match on.
same_as_strace() {
	local calls from=$2
	need strace
	calls=$(iotrace --list --arch "$1" | awk '$4 ~ /%(file|desc|network|close|sync)/ &&
		$1 != "socketcall" { printf "%s?%s", comma, $1; comma = "," }')
	shift 2
	in_new_directory strace -y -o ../strace.txt -e "trace=$calls,%network" "$@"
	# With a status to wait for, a call that happens to be slow is not split into two lines.
	in_new_directory iotrace -o ../iotrace.txt -e status=successful,failed -e "trace=$calls,%network" "$@"
	sed -n "/$from/,\$p" strace.txt | normalise >expected
	sed -n "/$from/,\$p" iotrace.txt | normalise >actual
	[ "$(wc -l <expected)" -gt 20 ]
	diff expected actual
}

make_tree() {
	mkdir -p tree/sub tree/empty
	seq 5000 >tree/numbers
	printf '\0\1\377' >'tree/sub/odd "name" é'
	ln -s numbers tree/link
	touch -h -d 2020-01-02T03:04:05 tree/* tree/sub/* tree
}

@test "the common calls read as in strace" {
	same_as_strace "$(uname -m)" 'the calls begin' common_calls
}

@test "the common calls of an i386 program read as in strace" {
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
	cc32 -o calls32 "$TESTS/programs/common_calls.c" || cannot_run "gcc -m32 does not work"
	same_as_strace i386 'the calls begin' ../calls32
}

@test "-s, -x and -xx shorten and escape as in strace" {
	same_as_strace "$(uname -m)" 'the calls begin' -s 40 -x common_calls
	same_as_strace "$(uname -m)" 'x74.x68.x65.x20' -s 100 -xx common_calls
}

@test "-e read= and -e write= dump as in strace" {
	make_tree
	same_as_strace "$(uname -m)" 'tree.numbers' -e read=all -e write=1 head -c 333 ../tree/numbers
}

@test "tar reads as in strace, packing and unpacking" {
	make_tree
	same_as_strace "$(uname -m)" 'all.tar' tar --numeric-owner -cf all.tar -C .. tree
	mv run/all.tar .
	same_as_strace "$(uname -m)" 'all.tar' tar -xf ../all.tar
}

@test "find reads as in strace" {
	make_tree
	same_as_strace "$(uname -m)" execve find ../tree -size +1 -o -empty
}
