#!/usr/bin/env bats
# The recorder gives the events that stops give. scripts/check-libcs runs this on each libc.
# shellcheck disable=SC2034 # recorder.bash reads OPTIONS and UNDER
load ../common
load recorder

@test "every kind of recorded call gives the event that stops give" {
	same_both_ways 70 hot_calls
}

@test "a file that is renamed or unlinked while open shows it from that call on" {
	iotrace -o text hot_calls >/dev/null
	same "$(grep -c 'dir/renamed>, "after the rename"' text)" 60
	same "$(grep -c 'dir/renamed>(deleted), "after the unlink"' text)" 60
}

@test "stacks taken without a stop are those taken at stops" {
	OPTIONS=(-k)
	same_both_ways 70 hot_calls
	# Debian builds musl without unwind tables, so neither engine gets from it to the caller.
	[[ ${IOTRACE_TEST_PROGRAMS:-} != */musl* ]] || return 0
	same "$(calls fast.json 'map(select(.name == "flock").site.func) | unique')" '["locks"]'
}

@test "filters and string limits give the same events" {
	OPTIONS=(-e 'trace=read,writev,openat' -s 4096)
	same_both_ways 60 hot_calls
	OPTIONS=(-s 0)
	same_both_ways 70 hot_calls
}

@test "threads that take turns are ordered rightly" {
	survives hot_hazards turns
	at_least 90
	same "$(calls trace.json 'map(select(.op == "write" and (.path | endswith("/out")) and .offset == null)) | length')" 0
}

@test "a call keeps its path when its fd is reopened under another name of the same inode" {
	survives hot_hazards relinked
	same "$(calls trace.json 'map(select(.op == "write" and .ret == 3).path) | first')" "$PWD/first"
}

@test "a program that has had a thread runs 99% of its calls without a stop" {
	survives hot_threads once-threaded
	at_least 99
}

@test "a stopped and a recorded thread on one description get no wrong offset" {
	for mode in '' append; do
		iotrace --stats -o trace.json hot_threads mixed ${mode:+"$mode"} >count 2>stats
		at_least 5
		od -An -v -td4 -w4 log >writers
		# shellcheck disable=SC2016 # jq expands it
		same "$(jq -cs --slurpfile writers writers '
			map(select(.type == "call" and .op == "write" and (.path | endswith("/log"))))
			| [length, (map(select(.offset != null)) | (map(select($writers[.offset / 4] != .tid)) | length),
				length - (map(.offset) | unique | length))]' trace.json)" "[$(wc -l <writers),0,0]"
	done
}

@test "processes that take turns on an inherited stdout get every offset" {
	iotrace -f --stats -o trace.json hot_threads processes >out 2>stats
	at_least 80
	same "$(stat -c %s out)" 6000
	wrote out 6000
}

# names_written FILE: each run of writes that show the same path and data, with its length.
names_written() {
	sed -n "s|^write([0-9]*<$PWD/\(.*\), \"\([a-z]*\)\",.*|\1 \2|p" "$1" | uniq -c | xargs
}

@test "a rename and an unlink through io_uring show in the writes that follow" {
	for engine in --no-fast --fast; do
		iotrace "$engine" --stats -o text hot_names ring 2>stats
		same "$(names_written text)" '1000 old> first 1000 new> renamed 1000 new>(deleted) unlinked'
	done
	at_least 80
}

# outsider_does EXPECTED COMMAND...: the writes after it show that name, on both engines.
outsider_does() {
	local engine
	for engine in --no-fast --fast; do
		rm -f ready new
		start iotrace "$engine" --stats -o text hot_names outsider ${AFTER:+"$AFTER"} 2>stats
		wait_until test -e ready
		"${@:2}"
		wait "$!"
		same "$(names_written text)" "1000 old> first 1000 $1 later"
	done
	at_least 50
}

@test "an unlink by an untraced process is noticed as stops notice it" {
	outsider_does 'old>(deleted)' rm old
}

@test "a rename by an untraced process is noticed as stops notice it" {
	outsider_does 'new>' mv old new
	AFTER=own-renames outsider_does 'new>' mv old new
}
