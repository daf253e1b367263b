#!/usr/bin/env bats
# --fast -p gives the events that stops give, and the program behaves as it does untraced.
# shellcheck disable=SC2034 # detached.bash reads OPTIONS
load ../common
load detached

@test "every kind of call gives the event that stops give, with its stack" {
	same_attached 70 hot_calls
	OPTIONS=(-k)
	same_attached 70 hot_calls
}

@test "signals in the middle of calls lose nothing and see only the program's code" {
	survives_attached hot_hazards storm
	same "$(calls trace.json 'map(select(has("ret") | not).name)')" '[]'
}

is_reading() { [[ $(cat "/proc/$PROGRAM/syscall") == "$READ_NUMBER 0x0 "* ]]; }

# disturb SIGNAL COUNT: sends it into the program's read, and waits for that many handlers to have run.
disturb() {
	wait_until is_reading
	kill "-$1" "$PROGRAM"
	await_line "handled $2"
}

@test "a signal ends or restarts a blocked call as it does untraced" {
	serve interrupted
	attach_fast
	# The first of each kind meets the call that the attach has found, or one that has asked.
	disturb USR2 1
	disturb USR1 2
	step 1
	disturb USR2 3
	step 2
	disturb USR1 4
	wait_until is_reading
	kill -KILL "$PROGRAM"
	wait "$TRACER"
	same "$(grep -c EINTR said)" 2
	same "$(calls trace.json 'map(select(.name == "read") | .errno // .ret // "unfinished")')" \
		'["EINTR",1,1,"EINTR","unfinished"]'
	same "$(events trace.json signal 'map(.signal)')" '["SIGUSR2","SIGUSR1","SIGUSR2","SIGUSR1"]'
}

@test "signals end or restart each kind of wait as they do untraced" {
	survives_attached hot_waits disturbed
	same "$(calls trace.json 'map(select(.name == "read" and .errno == "EINTR")) | length')" 2
}

@test "cancellation unwinds from a blocked call, and keeps one from being made" {
	survives_attached hot_hazards cancelled
	rm out
	survives_attached hot_hazards cancelled-before
}

@test "a wild pointer gives EFAULT" {
	survives_attached hot_hazards wild
	same "$(calls trace.json 'map(select(.errno == "EFAULT")) | length')" 5000
}

@test "each form of site is seen, wherever branches enter it" {
	survives_attached hot_hazards sites
}

@test "each form of site keeps the flags, the registers and the red zone" {
	[ "$HOSTTYPE" = x86_64 ] || skip "only x86 has several"
	for form in constant compared padded cancellable relative; do
		rm -f out
		survives_attached hot_registers kept "$form"
	done
}

X86_SETTINGS=("hot_settings threaded own-gs" "hot_settings threaded unset-gs" "hot_settings alone no-tsc")
[ "$HOSTTYPE" = x86_64 ] || X86_SETTINGS=()

@test "the recorder leaves before a call that would notice it" {
	for scenario in "hot_hazards filtered" "hot_settings alone not-dumpable" "${X86_SETTINGS[@]}"; do
		rm -f out
		# shellcheck disable=SC2086 # it holds several words
		survives_attached $scenario
		contains "$(cat notes)" "stays out"
	done
}

# scripts/check-libcs leaves out the tests of installed programs.
# bats test_tags=installed
@test "Python and node give the same events" {
	need node
	same_attached 60 python3 -I -S -c '
for i in range(1000):
    with open("file", "a+") as file:
        print(i, file=file)
        print(file.tell())'
	same_attached 60 node -e 'for (let i = 0; i < 500; i++) {
		fs.appendFileSync("file", "line " + i); console.log(fs.readFileSync("file").length) }'
}
