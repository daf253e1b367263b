# Comparing a program's untraced and traced runs, and talking to one that runs on.

# outcome COMMAND...: its stdout and exit status, from a run in an empty directory.
outcome() {
	rm -rf place
	mkdir place
	(cd place && "$@") && echo "status 0" || echo "status $?"
}

# alike EXPECTED COMMAND...: it prints EXPECTED and succeeds, untraced and in each way of
# tracing. Leaves trace.json (-f), alone.json (no -f) and plain.json (-f --no-seccomp).
alike() {
	local expected="${1:+$1$'\n'}status 0"
	shift
	echo "alike: $*"
	same "$(outcome "$@")" "$expected"
	same "$(outcome iotrace -q -o ../alone.json "$@")" "$expected"
	same "$(outcome iotrace -f --no-seccomp -o ../plain.json "$@")" "$expected"
	same "$(outcome iotrace -f -o ../trace.json "$@")" "$expected"
}

# marks FILE NAME [JQ]: applies JQ, or counts, the calls on a path that ends in /NAME.
marks() {
	calls "$1" "map(select(.path // \"\" | endswith(\"/$2\"))) | ${3:-length}"
}

# events FILE TYPE JQ
events() {
	jq -crs "map(select(.type == \"$2\")) | $3" "$1"
}

# converse COMMAND...: starts it as $PROGRAM, with its stdout in ./said and its stdin open for tell.
converse() {
	rm -f stdin said
	mkfifo stdin
	exec 7<>stdin
	: >said
	"$@" <stdin >>said 3>&- 7>&- &
	PROGRAM=$!
	STARTED+=("$PROGRAM")
}

tell() { echo >&7; }

await_line() { wait_until grep -qx -- "$1" said; }

# status_field PID KEY
status_field() {
	sed -n "s/^$2:\t//p" "/proc/$1/status"
}

has_field() { [[ $(status_field "$1" "$2") == "$3"* ]]; }

is_gone() { [ ! -e "/proc/$1" ] || has_field "$1" State Z; }

# await_status PID: sets $status.
# shellcheck disable=SC2034
await_status() {
	status=0
	wait "$1" || status=$?
}

# attach ARGUMENT...: starts iotrace as $TRACER, and returns once it has greeted the process.
attach() {
	: >notes
	start iotrace "$@" 2>>notes 7>&-
	TRACER=$!
	wait_until has_greeted
	contains "$(cat notes)" "attached to"
}

# Another notice may come before the greeting.
has_greeted() { grep -q "attached to" notes || is_gone "$TRACER"; }

detach() {
	kill -INT "$TRACER"
	wait "$TRACER"
}

# stops FILE: the number of stops in what --stats wrote.
stops() {
	sed -n 's/^iotrace: \([0-9]*\) stops .*/\1/p' "$1"
}

# transfers FILE: the reads and writes below place/data, as `descriptors` prints them.
transfers() {
	jq -r --arg data "$PWD/place/data/" '
		select(.type == "call" and (.op == "read" or .op == "write") and .bytes != null
			and (.path // "" | startswith($data)))
		| "\(.fd) \(.path) \(.offset) \(.bytes)"' "$1"
}
