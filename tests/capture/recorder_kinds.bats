#!/usr/bin/env bats
# Calls for which the recorder takes more facts than their arguments.
load ../common
load recorder

@test "renames of open files give the paths that stops give" {
	same_both_ways 97 hot_kinds renames
}

@test "random renames, links and unlinks give the paths that stops give" {
	same_both_ways 60 hot_kinds names 1 3000
}

@test "a recorded rename tells that it replaced a file" {
	for engine in --no-fast --fast; do
		rm -f made
		touch kept
		iotrace report "$engine" --files -o "report$engine" -- hot_kinds overwrite
		grep -e kept -e made "report$engine" >"files$engine"
	done
	diff files--no-fast files--fast
}

@test "connections that are closed at once have their addresses, without stops" {
	iotrace -yy --stats -o text hot_kinds sockets >ports 2>stats
	at_least 95
	diff ports <(sed -n 's/^write([0-9]*<TCP:\[127.0.0.1:\([0-9]*\)->127.0.0.1:\([0-9]*\)\]>.*/\1 \2/p' text)
	same "$(grep -c '^write([0-9]*<UNIX-STREAM:\[[0-9]*->[0-9]*' text)" 4
}

@test "copies on shared descriptions give the offsets that stops give" {
	same_both_ways 80 hot_kinds copies
	same "$(calls fast.json 'map(select(.bytes > 0 and .offset == null)) | length')" 0
	same "$(calls fast.json 'map(select(.op == "write" and (.path | endswith("/to")))) | last.offset')" 1599
}

@test "recorded writes to standard error leave their last words" {
	for how in plain vector copy; do
		run -1 iotrace --stats -o t.bin hot_kinds words "$how"
		echo "$output" >stats
		at_least 40
		contains "$(iotrace report t.bin)" "this line goes on for longer than the limit on strings: THE END"
	done
}

@test "only control messages that carry fds stop" {
	same_both_ways 90 hot_kinds messages
	same "$(calls fast.json 'map(select(.op == "write" and .name == "write").offset)')" '[0,1,2]'
}

@test "opens through symbolic links, hard links and dots give the paths that stops give" {
	same_both_ways 90 hot_kinds opens
}

@test "a name that is opened again has its new path once links or directories have changed" {
	same_both_ways 60 hot_paths opens
	diff <(cut -d' ' -f2 fast.output) <(calls fast.json '.[] | select(.op == "sync").path')
}

@test "an open through a link has its new path once an untraced process has moved the target" {
	mkfifo ask answer
	start hot_paths mover
	iotrace --fast --stats -o trace.json hot_paths moved >said 2>stats
	diff <(cut -d' ' -f2 said) <(calls trace.json '.[] | select(.op == "sync").path')
	at_least 60
}

@test "fds that have rested for long are used again without stops" {
	same_both_ways 95 hot_paths rests
}
