# Shared by the tests of Python frames. See python_frames.py for how it states what is expected.

SCENARIOS=(lines methods generators coroutines threads fork fork_in_thread processes callback
	reused_code recursion)

# frames_hold: t.json has a call for each line of the accounts, with exactly those Python frames.
frames_hold() {
	local expected found

	expected=$(jq -c '[.path, .frames]' account.* | sort)
	found=$(jq -c 'select(.path // "" | startswith("/trail/")) |
		[.path, [.stack[] | select(.lang == "python") | [.func, .file, .line]]]' t.json | sort)
	[ "$(wc -l <<<"$expected")" -ge 30 ]
	same "$(diff <(echo "$expected") <(echo "$found") | head -n 6)" ""
	rm account.*
}

# trace_marks COMMAND...
trace_marks() {
	iotrace -f -k -Z -e trace=openat -o t.json "$@" 2>stderr
	same "$(grep -F 'native frames only' stderr)" ""
}

# scenarios_hold PYTHON
scenarios_hold() {
	need "$1"
	trace_marks "$1" "$TESTS/unwind/python_frames.py" "${SCENARIOS[@]}"
	frames_hold
}

# conda_python VERSION: where scripts/install-deps puts it.
conda_python() {
	echo "/opt/iotrace-tools/python$1/bin/python3"
}
