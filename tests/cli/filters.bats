#!/usr/bin/env bats
# The filters choose the right events, and the same ones live and on replay.

load ../common

setup() {
	common_setup
	mkdir -p data/deep database
	echo one >data/a.log
	echo two >data/deep/b.log
	echo three >data/c.txt
	echo four >database/d.txt
	ln -s data link
	# shellcheck disable=SC2016
	WORK=(sh -c 'trap : USR1; kill -USR1 $$; cat data/*.* data/deep/* database/* data/missing |
		dd of=out conv=fsync status=none; exit 0')
}

# paths OPTION...: the paths of the calls that a live run shows, relative to here.
paths() {
	iotrace -f -o live.json "$@" "${WORK[@]}" 2>/dev/null
	calls live.json 'map(.path) | unique | join(" ")' | sed "s|$PWD/||g"
}

names() {
	iotrace -f -o live.json "$@" "${WORK[@]}" 2>/dev/null
	calls live.json 'map(.name) | unique | join(" ")'
}

@test "-P takes a file, a directory or a glob" {
	same "$(paths -P data/a.log)" data/a.log
	same "$(paths -P "$PWD/data/c.txt" -P ./database/../out)" "data/c.txt out"
	same "$(paths -P data/deep/)" "data/deep data/deep/b.log"
	same "$(paths -P '*.log')" "data/a.log data/deep/b.log"
	same "$(paths -P 'data/*.log')" data/a.log
	same "$(paths -P 'data/**/*.log')" "data/a.log data/deep/b.log"
	same "$(paths -P 'dat*/?.txt')" "data/c.txt database/d.txt"
	lacks "$(paths -P data)" database
}

@test "-P follows links, also to a file that is not there" {
	same "$(paths -P link/a.log)" data/a.log
	same "$(paths -P link/missing)" data/missing
	same "$(paths -P 'link/*.txt')" data/c.txt
}

@test "-P . does not select everything that was opened from here" {
	run paths -P . -e %open
	contains "$output" data/a.log
	lacks "$output" libc.so
}

@test "-P takes a name with a bracket as it stands, and sees both ends of a rename" {
	touch 'x[1]' y
	iotrace -o t.json -P 'x[1]' -e /^rename mv y 'x[1]'
	same "$(calls t.json 'map(.path2) | unique[]')" "$PWD/x[1]"
}

@test "-P /proc/self means the traced process" {
	iotrace -o t.json -P /proc/self/stat -e read cat /proc/self/stat >copy
	same "$(calls t.json 'map(.path) | unique[]')" "/proc/$(cut -d ' ' -f 1 copy)/stat"
}

@test "a relative -P also works on a replay from another directory" {
	iotrace -o t.bin cat data/a.log
	(cd database && iotrace replay -o ../t.json -P data/a.log ../t.bin)
	same "$(calls t.json 'map(.path) | unique[]')" "$PWD/data/a.log"
}

@test "sets take names, classes, patterns, ? and !" {
	same "$(names -e trace=fsync,write)" "fsync write"
	same "$(names -e fsync)" fsync
	same "$(names --trace=%sync)" fsync
	same "$(names -e 'trace=/^fs.nc$')" fsync
	same "$(names -e 'trace=?no_such_call,fsync')" fsync
	same "$(names -e trace=read -e trace=fsync)" fsync
	same "$(names -e trace=none)" ""
	same "$(names -e trace=file)" "$(names -e trace=%file)"
	same "$(names -e 'trace=!fsync,futex')" "$(names | sed 's/ fsync//')"
	lacks "$(names)" wait4
	contains "$(names -e trace=all)" wait4
}

@test "-z and -Z divide the calls between them" {
	iotrace -f -o t.bin "${WORK[@]}"
	iotrace replay -o all.json t.bin
	iotrace replay -o good.json -z t.bin
	iotrace replay -o bad.json -Z t.bin
	same "$(calls good.json .)" "$(calls all.json 'map(select(.ret != null and .errno == null))')"
	same "$(calls bad.json .)" "$(calls all.json 'map(select(.errno))')"
	contains "$(calls bad.json 'map(.path)')" data/missing
}

@test "-e signal= hides signals from the trace, not from the program" {
	iotrace -f -o t.json -e 'signal=!CHLD' "${WORK[@]}"
	same "$(jq -s 'map(select(.type == "signal")) | length' t.json)" 1
	run -0 iotrace -e signal=none -e trace=none -qq sh -c 'trap "echo got" USR1; kill -USR1 $$'
	same "$output" got
}

@test "every filter gives live what it gives on the replay of a whole trace" {
	# What does not depend on pids, pipe numbers and the order of processes.
	essence='map([.name, .errno, (.path // "" | select(startswith("/") and (startswith("/proc") | not)))]) | sort'
	iotrace -f -o whole.bin "${WORK[@]}" 2>/dev/null
	for filter in '-e %open' '-e trace=!read,close' -Z '-z -e %file' '-P data' '-P link/deep -e %read'; do
		read -r -a words <<<"$filter"
		iotrace -f -o live.json "${words[@]}" "${WORK[@]}" 2>/dev/null
		iotrace replay -f -o again.json "${words[@]}" whole.bin
		[ "$(calls live.json length)" -gt 0 ]
		same "$(calls again.json "$essence")" "$(calls live.json "$essence")"
		same "$(jq -r .type again.json | sed -n '1p;$p' | xargs)" "header end"
	done
}

@test "a replay without a filter shows all that was recorded" {
	iotrace -f -e trace=all -o live.json -o t.bin "${WORK[@]}"
	iotrace replay --json t.bin | cmp - live.json
	contains "$(calls live.json 'map(.name)')" wait4
}

@test "a blocked call is shown while it blocks only if it is sure to pass" {
	mkfifo fifo
	start iotrace -o t.bin -o t.txt -P fifo cat fifo
	wait_until grep -q -s unfinished t.txt
	echo >fifo
	wait $!
	contains "$(iotrace replay --slower-than 1ms t.bin)" unfinished
	lacks "$(iotrace replay -z t.bin)" unfinished
	lacks "$(iotrace replay -z t.bin)" resumed
	same "$(iotrace replay -qq --slower-than 1h t.bin)" ""
}

@test "--slower-than, --since and --until cut exactly, by any kind of time" {
	# Calls that do not stop can begin in the same microsecond.
	TZ=XXX-5:30 iotrace --no-fast -o t.bin -o all.json cat data/a.log
	cut_is() {
		iotrace replay -o cut.json "${@:2}" t.bin
		same "$(calls cut.json .)" "$(calls all.json "map(select($1))")"
	}
	dur=$(calls all.json 'map(.dur) | sort | .[length / 2 | floor]')
	cut_is ".dur >= $dur" --slower-than "${dur}ns"

	ts=$(calls all.json '.[10].ts')
	last=$(calls all.json '.[15].ts')
	cut_is ".ts >= $ts and .ts <= $last" --since "${ts}ns" --until "${last}ns"

	# -ttt rounds down to a microsecond, in which only this call began.
	when=$(iotrace replay -ttt --since "${ts}ns" t.bin | awk 'NR == 1 { print $1 }')
	for moment in "$when" "@$when" "$(date -u -d "@$when" +%FT%T.%NZ)" \
		"$(TZ=XXX+3 date -d "@$when" +%FT%T.%N%:z)" \
		"$(TZ=XXX-5:30 date -d "@$when" '+%F %T.%N')" "$(TZ=XXX-5:30 date -d "@$when" +%T.%N)"; do
		cut_is ".ts >= $ts" --since "$moment"
	done

	hours_on() { TZ=XXX-5:30 date -d "@$((${when%.*} + $1 * 3600))" +%T; }
	cut_is true --since "$(hours_on -9)"
	cut_is true --since "$(hours_on -14)" --until "$(hours_on 1)"
	cut_is true --since "$(hours_on -1)" --until "$(hours_on 14)"
	cut_is false --since "$(hours_on -2)" --until "$(hours_on -1)"
}

@test "a trace says that it was filtered, live or by a replay" {
	iotrace -o whole.bin true
	iotrace -o live.bin -Z true
	iotrace replay -o part.bin -e %open whole.bin
	for trace in whole live part; do
		iotrace replay --json "$trace.bin" | jq 'select(.type == "header").filtered'
	done >flags
	same "$(xargs <flags)" "null true true"
}

@test "-P /dev/stdout selects a pipe, and no other pipe" {
	iotrace -f -e write -P /dev/stdout -o t.json sh -c 'echo inner | wc -c' | cat
	same "$(calls t.json 'map([.kind, .bytes])')" '[["pipe",2]]'
}

@test "--pid and -e trace-fds= choose by task and by fd, live and on replay" {
	iotrace -f -o t.bin -o all.json "${WORK[@]}" 2>/dev/null
	pid=$(calls all.json 'map(select(.comm == "dd").pid)[0]')
	iotrace replay --pid "$pid" -o some.json t.bin
	same "$(calls some.json .)" "$(calls all.json "map(select(.pid == $pid))")"
	iotrace replay --pid "!$pid" -o some.json t.bin
	same "$(calls some.json .)" "$(calls all.json "map(select(.pid != $pid))")"
	iotrace replay -e trace=read,write -e trace-fds=0,1 -o some.json t.bin
	same "$(calls some.json .)" \
		"$(calls all.json 'map(select((.name == "read" or .name == "write") and .fd <= 1))')"
	iotrace -o live.json -e trace-fds=7 sh -c 'exec 7>seven; cat <&7; exec 7>&-' 2>/dev/null
	contains "$(calls live.json 'map(.name)')" close
	lacks "$(calls live.json 'map(.name)')" openat
	run -2 iotrace replay --pid x t.bin
	run -2 iotrace replay -e trace-fds= t.bin
}

@test "a time with a minus counts from the end of a saved trace" {
	iotrace -f -o t.bin -o all.json "${WORK[@]}" 2>/dev/null
	end=$(jq 'select(.type == "end").ts' all.json)
	ts=$(calls all.json '.[length / 2 | floor].ts')
	iotrace replay --since "-$((end - ts))ns" -o some.json t.bin
	same "$(calls some.json .)" "$(calls all.json "map(select(.ts >= $ts))")"
	run -1 iotrace replay --since -1s - <t.bin
	contains "$output" "needs a saved trace"
	run -2 iotrace --since -1s true
}

@test "a window that --keep has dropped says so, with the range that is left" {
	mkdir ring
	iotrace -o ring/t.bin --rotate 50ms --keep 2 sh -c 'for i in 1 2 3 4 5; do sleep 0.1; echo >x; done'
	iotrace replay -o all.json ring 2>/dev/null
	first=$(jq -s 'map(select(.type == "call") | .ts + .dur)[0]' all.json)
	iotrace report --until 10ms ring 2>/dev/null | tr -s ' \n' '  ' >said
	contains "$(cat said)" "Verdict the trace does not hold that window: it has the calls from"
	from=$(sed -E 's/.*calls from ([0-9.]+) s.*/\1/' said)
	same "$(jq -n "($from - $first / 1e9 | fabs) < 0.001")" true
}
