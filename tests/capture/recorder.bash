# For the recorder's tests. IOTRACE_TEST_PROGRAMS names a folder of hot_* built for another libc.

setup() {
	common_setup
	unset IOTRACE_FAST
	PATH=${IOTRACE_TEST_PROGRAMS:+$IOTRACE_TEST_PROGRAMS:}$PATH
	OPTIONS=()
	UNDER=
}

# at_least PERCENT: that share of the calls ran without a stop, by the --stats in ./stats.
at_least() {
	local share
	share=$(sed -n 's/.* calls (\([0-9]*\)\..*without a stop/\1/p' stats)
	[ "${share:-0}" -ge "$1" ] || same "${share:-0}%" "at least $1% without a stop"
}

# same_both_ways PERCENT COMMAND...: runs it in a fresh ./run, by stops and by the recorder.
same_both_ways() {
	local share=$1 way
	shift
	for way in no-fast fast; do
		rm -rf run && mkdir run
		(cd run && iotrace -f --stats "--$way" "${OPTIONS[@]}" -o "../$way.json" "$@" >output 2>../stats)
		mv run/output "$way.output"
	done
	cmp no-fast.output fast.output
	python3 "$TESTS/capture/same_events.py" no-fast.json fast.json "$UNDER"
	at_least "$share"
}

# wrote FILE COUNT: ./trace.json has that many writes of a byte to it, each at its true offset.
wrote() {
	same "$(calls trace.json "map(select(.op == \"write\" and .ret == 1 and .path == \"$PWD/$1\").offset)
		| {writes: length, wrong: to_entries | map(select(.key != .value))[:5]}")" \
		"{\"writes\":$2,\"wrong\":[]}"
}

# survives COMMAND...: it ends with $STATUS or 0, and the trace has the writes to "out" that it counted.
survives() {
	local ended=0
	"${TRACER:-iotrace}" --stats "${OPTIONS[@]}" -o trace.json "$@" >count 2>stats || ended=$?
	echo "$*: $(cat stats)"
	same "$ended" "${STATUS:-0}"
	same "$(stat -c %s out)" "$(cat count)"
	wrote out "$(cat count)"
	at_least "${SHARE:-1}"
}

# as_untraced COMMAND...: it survives with the count that it has untraced, and much of it is recorded.
as_untraced() {
	"$@" >untraced.count
	SHARE=40 survives "$@"
	same "$(cat count)" "$(cat untraced.count)"
}
