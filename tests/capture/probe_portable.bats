#!/usr/bin/env bats
# USDT probes and spans, with nothing but the prebuilt programs.
load ../common
load alike
load probe

# code_of PID: a checksum of the program's code as it is in memory.
code_of() {
	local start end
	IFS='- ' read -r start end _ < <(grep ' r-xp .*/probed$' "/proc/$1/maps")
	dd if="/proc/$1/mem" bs=4096 skip=$((0x$start / 4096)) count=$(((0x$end - 0x$start) / 4096)) status=none >code
	[ -s code ] && cksum <code
}

@test "a probe gives twelve arguments of any size and sign, wherever they lie" {
	gives_arguments probed
}

@test "strings are read on request, up to a limit, and a bad pointer stays a number" {
	iotrace -o t.json --usdt 'test:text(str,str,str,str)' probed strings
	same "$(fired text '.[0].args | .[3] |= [length, .[-4:]]')" '["xxx",0,8,[1027,"x..."]]'
}

@test "a probe has its stack with -k" {
	iotrace -k -o t.json --usdt test:tick probed once
	same "$(fired tick '.[0].stack[:2] | map(.func)')" '["tick","once"]'
}

@test "probes follow threads, fork, vfork and exec" {
	same "$(iotrace -f -o t.json --usdt test:tick --usdt 't*:t?ck' probed family)" $'child 1\nonce 1'
	same "$(fired tick 'map(.args[0]) | sort == [range(50), 100, 200, 300, 400]')" true
	same "$(events t.json signal 'map(select(.name == "SIGTRAP" or .signal == "SIGTRAP"))')" '[]'
}

@test "children that are left out lose their probes and run on" {
	for engine in -q --no-seccomp; do
		same "$(iotrace -q "$engine" -o t.json --usdt test:tick probed family)" $'child 0\nonce 1'
		same "$(fired tick 'map(.args[0]) | sort == [range(50), 300, 400]')" true
	done
}

@test "a child that outlives the trace loses its probes and runs on" {
	for engine in -q --no-seccomp; do
		# A FIFO each: the first child may hold its own open for a while yet.
		mkfifo "gate$engine"
		iotrace report "$engine" --usdt test:tick -- probed linger "gate$engine" >said
		: >"gate$engine"
		wait_until grep -q 'once' said
		contains "$(cat said)" "once 0"
	done
}

@test "a library's probe and semaphore are turned on each time it is loaded" {
	same "$(probed plugin "$PROGRAMS/probed_plugin.so")" $'0\n0'
	same "$(iotrace -e trace=fsync -o t.json --usdt 'plugin:*' probed plugin "$PROGRAMS/probed_plugin.so")" $'1\n1'
	same "$(fired called)" '[[1],[2]]'
}

@test "a shared mapping is never written, and the loss is a gap" {
	cp "$PROGRAMS/probed_plugin.so" copy.so
	iotrace -o t.json --usdt 'plugin:*' probed shared copy.so
	same "$(cksum <copy.so)" "$(cksum <"$PROGRAMS/probed_plugin.so")"
	contains "$(events t.json gap '.[0].reason')" "shared mapping"
}

@test "code that the program moves to other pages keeps its probes, and is restored" {
	same "$(iotrace --no-seccomp -o t.json --usdt test:tick probed moved)" "once 0"
	same "$(fired tick)" '[[1]]'
}

@test "the program's own SIGTRAP reaches it" {
	same "$(iotrace -o t.json --usdt test:tick probed own-trap)" 2
	same "$(fired tick) $(events t.json signal length)" '[[1],[2]] 2'
}

@test "SIGTRAP stays blocked, caught or ignored across a probe" {
	keeps_sigtrap probed --no-seccomp
	keeps_sigtrap probed
}

@test "a process may end while iotrace makes a call in its name" {
	run -0 iotrace -f -o /dev/null --usdt test:tick probed cut-off
	same "$output" ""
}

@test "detaching restores code and semaphores, in a forked child too, amid hits" {
	converse probed serve 3
	await_line ready
	before=$(code_of "$PROGRAM")
	attach -f -o t.json --usdt test:tick -p "$PROGRAM"
	wait_until grep -q '"probe"' t.json
	[ "$(code_of "$PROGRAM")" != "$before" ]
	detach
	attach -f -o /dev/null --usdt test:tick -p "$PROGRAM"
	tell
	await_line 'child [0-9]*'
	child=$(sed -n 's/^child //p' said)
	[ "$(code_of "$child")" != "$before" ]
	detach
	same "$(code_of "$PROGRAM") $(code_of "$child")" "$before $before"
	for _ in 1 2 3 4 5; do
		attach -o /dev/null --usdt test:tick -p "$PROGRAM,$child"
		detach
	done
	tell
	await_line 'round 2 .*'
	same "$(grep round said)" $'round 1 semaphore 1\nround 2 semaphore 0'
}

@test "a handler from before the attach survives a probe that is met with SIGTRAP blocked" {
	converse probed serve 0
	await_line ready
	attach -o t.json --usdt test:tick -p "$PROGRAM"
	tell
	await_line 'child [0-9]*'
	tell
	await_line 'round 2 semaphore 1'
	detach
	same "$(fired tick)" '[[1],[2]]'
}

@test "spans nest, and --tag labels what is outside them" {
	iotrace -o t.json --tag run --span 'test:begin(str),end' probed nested
	same "$(for name in before first second third after; do tag_of "$name"; done)" $'run\nouter\ninner\nouter\nrun'
	same "$(fired end 'map(.tag)')" '["run","inner","outer"]'
}

@test "a flat span ends at the next start" {
	iotrace -o t.json --span 'test:begin,test:end,flat' probed nested
	same "$(tag_of second) $(tag_of third)" "test:begin null"
}

@test "spans that never end are bounded, and the loss is a gap" {
	iotrace -o t.json --span 'test:begin,end' probed endless
	same "$(events t.json gap 'map(.count)')" '[44]'
}

@test "an 11-argument probe pairs requests across a thread pool" {
	iotrace -o t.json --span 'test:queued(,,,,,,,,,,str),done,key=1:2,key=2:3,enter=taken,leave=left' probed pool
	same "$(fired queued '.[7].args')" '[2,1,3,4,5,6,7,8,9,7,"request-7"]'
	same "$(fired "done" '[length, all(.tag == "request-\(.args[0])" and .tid != .pid)]')" '[40,true]'
	# shellcheck disable=SC2016 # jq's variable
	same "$(calls t.json 'map(select(.tag) | .tag as $tag | .path | endswith("/" + $tag)) | [length, all]')" '[40,true]'
}

@test "keys alone pair a start with an end in another thread" {
	iotrace -o t.json --span 'test:queued,done,key=arg9:arg0,tag=10' probed pool
	same "$(fired "done" '[length, all(.tag == "\(.args[0])")]')" '[40,true]'
	same "$(marks t.json idle 'map(.tag) | unique')" '[null]'
}

@test "a pattern that never matched, and an argument that is not there, are reported" {
	run iotrace -o t.json --usdt test:tick --usdt test:tock --span 'test:begin,end,key=1' probed once
	same "$status" 0
	contains "$output" "no probe matched 'test:tock'"
	contains "$output" "needs argument 1 of test:end, which has 0"
	lacks "$output" "test:tick"
}

@test "a bad expression is refused before the command runs" {
	for option in --usdt={tick,a:,a:b:c,'a:b,c','a:b(str','a:b(float)','a:b(,,,,,,,,,,,,)'} \
		--span={a:b,a:b\,key=1,'a:b,c,'{key=0,key=13,tag=arg12,size=1,enter=d}}; do
		run iotrace "$option" touch ran
		same "$status ${#lines[@]}" "2 1"
		contains "$output" "'${option#*=}'"
	done
	[ ! -e ran ]
}
