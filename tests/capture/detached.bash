# For the tests of --fast -p. IOTRACE_TEST_PROGRAMS names a folder of programs built for another libc.
# shellcheck disable=SC2034 # the tests read these variables
load "$TESTS/capture/alike"
load "$TESTS/capture/recorder"

# A busy machine must not cause a pause. The tests of pauses unset this.
export IOTRACE_PATIENCE=20s

# Where the recorder's code is mapped, without the last four digits, and the number of read(2).
if [ "$HOSTTYPE" = x86_64 ]; then
	RECORDER_AT=7e9a0000 READ_NUMBER=0
else
	RECORDER_AT=aaaa0000 READ_NUMBER=63
fi
KILLER_LIBRARY=$BUILD_DIR/tests/programs/killer_library.so

# is_detached PID: it holds the recorder, and no thread of it is seized.
is_detached() {
	grep -q iotrace-attach "/proc/$1/maps" && ! grep -qs $'^TracerPid:\t[1-9]' /proc/"$1"/task/*/status
}

# attach_fast ARGUMENT...: attaches to $PROGRAM, and returns once the recorder is in it.
attach_fast() {
	attach --fast --stats -o trace.json "$@" -p "$PROGRAM"
	wait_until is_settled
	lacks "$(cat notes)" "stays out"
}

lacks_recorder() { ! grep -q iotrace-attach "/proc/$1/maps"; }

is_settled() { is_detached "$PROGRAM" || grep -q "stays out" notes; }

# leave: detaches, and leaves what --stats wrote in ./stats.
leave() {
	detach
	cp notes stats
}

kill_tracer() {
	kill -KILL "$TRACER"
	wait "$TRACER" || true
}

# step COUNT: has `served` take a step, which is its COUNTth.
step() {
	tell
	await_line "done $1"
}

serve() {
	converse served "$@"
	await_line up
}

# disturbed REQUEST VARIABLE...: attaches with $ENGINE and detaches, with killer_library set to that request.
disturbed() {
	env LD_PRELOAD="$KILLER_LIBRARY" ASAN_OPTIONS=verify_asan_link_order=0 KILL_AT="$1" "${@:2}" \
		iotrace -q "${ENGINE:---fast}" -f --duration "${DURATION:-100ms}" -o trace.json -p "$PROGRAM"
}

is_waiting() { has_field "$PROGRAM" State S; }

# wake_at_requests WAIT STRIDE
wake_at_requests() {
	local request count=0

	serve dozes "$1"
	for ((request = 0; ; request += $2)); do
		rm -f woke
		wait_until is_waiting
		disturbed "$request" WAKE="$PROGRAM"
		[ -e woke ] || break
		await_line "woken $((++count))"
	done
	same "$(grep -c woken said)" "$count"
	[ "$count" -gt 0 ]
}

has_done_or_ended() { grep -q "done" said || is_gone "$PROGRAM"; }

gaps() { events trace.json gap 'map(.reason)'; }

# attached_run ENGINE COMMAND...: runs it in a shell that iotrace has attached to, and gives its status.
attached_run() {
	local engine=$1 ended=0
	shift
	# shellcheck disable=SC2016 # the inner shell expands it
	converse sh -c 'cd "${PLACE:-.}"; echo up; read -r _; exec "$@" >count' sh "$@"
	await_line up
	IOTRACE_FAST=eager attach "$engine" --stats "${OPTIONS[@]}" -o "${TRACE:-trace.json}" -p "$PROGRAM"
	tell
	wait "$PROGRAM" || ended=$?
	wait "$TRACER"
	cp notes stats
	cat notes
	return "$ended"
}

# survives_attached COMMAND...: as `survives`.
survives_attached() {
	local ended=0
	attached_run --fast "$@" || ended=$?
	same "$ended" "${STATUS:-0}"
	same "$(stat -c %s out)" "$(cat count)"
	wrote out "$(cat count)"
	at_least "${SHARE:-1}"
}

# same_attached PERCENT COMMAND...: as `same_both_ways`.
same_attached() {
	local share=$1 way
	shift
	for way in no-fast fast; do
		rm -rf run && mkdir run
		PLACE=run TRACE=$way.json attached_run "--$way" "$@"
		mv run/count "$way.output"
	done
	cmp no-fast.output fast.output
	python3 "$TESTS/capture/same_events.py" no-fast.json fast.json "$PWD/run"
	at_least "$share"
}
