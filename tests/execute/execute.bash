# Each test's program works in $PWD/app, which a run in "again" rebuilds as again/$PWD/app.
load ../common

setup() {
	common_setup
	mkdir app
	APP=$PWD/app
	COPY=again$APP
}

# record COMMAND...: traces it in app, into trace.bin.
record() {
	(cd app && iotrace -f -o ../trace.bin -- "$@" >/dev/null)
}

# execute [OPTION...]: runs the trace in again, with no divergence. The summary is in result.json.
execute() {
	iotrace replay --execute again --json "$@" trace.bin >result.json ||
		{ cat result.json >&2 && return 1; }
	same "$(jq .diverged result.json)" 0
}

# tree DIRECTORY: names and types, and the sizes of all but directories.
tree() {
	find "$1" -mindepth 1 \( -type d -printf '%P d\n' -o -printf '%P %y %s %n %l\n' \) | sort
}

same_tree() {
	diff <(tree app) <(tree "$COPY")
}

# trace_execution [OPTION...]: as execute, but traced. The calls of its threads, which leave out
# the building, go to again.json, and the original's to trace.json.
trace_execution() {
	# LeakSanitizer cannot work in a traced process.
	iotrace -f -o again.bin -E ASAN_OPTIONS=detect_leaks=0 -- \
		iotrace replay --execute again --json "$@" trace.bin >result.json ||
		{ cat result.json >&2 && return 1; }
	iotrace replay --json again.bin | jq -c 'select(.pid != .tid)' >again.json
	iotrace replay -o trace.json trace.bin
}

# counts JSON DIRECTORY: each file's reads, writes and bytes.
counts() {
	calls "$1" 'map(select((.op == "read" or .op == "write") and .bytes))
		| map(select(.path // "" | startswith("'"$2"'/")))
		| group_by([.path, .op])[]
		| "\(.[0].path | ltrimstr("'"$2"'")) \(.[0].op) \(length) \(map(.bytes) | add)"'
}

same_counts() {
	counts trace.json "$APP" >original.counts
	[ -s original.counts ]
	diff original.counts <(counts again.json "$PWD/$COPY")
}
