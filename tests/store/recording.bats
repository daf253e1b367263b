#!/usr/bin/env bats
# Traces of real programs: how they are written, cut, streamed, rotated and merged.
load ../common

setup() {
	common_setup
	need jq
	mkfifo commands
}

# Starts iotrace with these options on a shell that runs what `say` sends it.
start_shell() {
	# shellcheck disable=SC2016 # for the traced shell
	start iotrace "$@" bash -c 'echo $$ >shell-pid; while read -r line; do eval "$line"; done <commands'
	TRACER=$!
	exec 7>commands
}

# The process that was started only waits; its child does the tracing.
kill_tracer() {
	kill -KILL "$(sed -n 's/^TracerPid:\s*//p' "/proc/$(cat shell-pid)/status")"
}

say() {
	echo "$1" >&7
}

end_shell() {
	say 'exit 0'
	wait "$TRACER"
}

# shows TRACE TEXT
shows() {
	iotrace replay "$1" 2>/dev/null | grep -q -F -- "$2"
}

# copy COUNT OPTION...: traces that many one-byte reads and writes.
copy() {
	iotrace "${@:2}" dd if=/dev/zero of=out bs=1 count="$1" status=none
}

writes_to_out() {
	calls "$1" 'map(select(.name == "write" and (.path | endswith("/out"))))'"| $2"
}

@test "a trace is private, and replaces an earlier one only once the command starts" {
	umask 000
	iotrace -o t.bin cat /dev/null
	same "$(stat -c %a t.bin)" 600
	cp t.bin first
	run -127 iotrace -o t.bin no-such-command
	cmp t.bin first
	[ ! -e t.bin.old ]
	chmod 644 t.bin
	iotrace -o t.bin true
	cmp t.bin.old first
	same "$(stat -c %a t.bin)" 600
}

@test "-A appends a run, also after one that was cut short" {
	iotrace -o t.bin cat /dev/null
	truncate -s -10 t.bin
	iotrace -A -o t.bin head /dev/null
	iotrace -A -o t.bin tail /dev/null
	run -3 iotrace replay --info -o info.json t.bin
	same "$(jq -r '.command[0] + ":" + .integrity' info.json | paste -s -d ,)" \
		"cat:cut short,head:whole,tail:whole"
	echo 'some notes of mine' >notes.bin
	run ! iotrace -A -o notes.bin touch ran
	contains "$output" "not a binary trace"
	[ ! -e ran ]
}

@test "writers that append to one file at once stay apart" {
	local writers=()
	for count in 2001 2002 2003; do
		start copy "$count" -A -o t.bin
		writers+=("$!")
	done
	wait "${writers[@]}"
	iotrace replay -o t.json t.bin
	same "$(writes_to_out t.json 'group_by(.pid) | map(length) | sort')" "[2001,2002,2003]"
}

@test "-s 0 records no buffer contents" {
	echo hunter2 >secret
	for limit in 32 0; do
		iotrace -s "$limit" -o "$limit.bin" dd if=secret of=out status=none
		"$BUILD_DIR/tests/store/trace_tool" dump "$limit.bin" >"$limit.hex"
	done
	grep -q 68756e74657232 32.hex
	run ! grep -q 68756e74657232 0.hex
}

@test "a hung program's calls reach the file, and survive SIGKILL" {
	start_shell -o t.bin
	say 'echo x >last-words'
	wait_until shows t.bin last-words
	run -3 iotrace replay t.bin
	contains "$output" "still being written"
	kill_tracer
	wait "$TRACER" || true
	run -3 iotrace replay -o t.json t.bin
	contains "$output" "cut short"
	same "$(tail -n 1 t.json | jq -r .type)" gap
	grep -q last-words t.json
}

@test "when the disk fills, the program finishes and the whole blocks can be read" {
	run bash -c 'ulimit -f 64; iotrace -o t.bin dd if=/dev/zero of=out bs=1 count=60000 status=none'
	same "$status" 125
	contains "$output" "cannot write to t.bin"
	same "$(stat -c %s out)" 60000
	run -3 iotrace replay -o t.json t.bin
	same "$(writes_to_out t.json 'length > 100 and map(.offset) == [range(length)]')" true
}

@test "a stream shows events as they happen, and the command's stdout stays out of it" {
	mkfifo stream
	start bash -c 'iotrace replay - <stream >live'
	local reader=$!
	start_shell -o - --format binary >stream 2>errors
	say 'echo to-stdout; : >marker'
	wait_until grep -q marker live
	end_shell
	wait "$reader"
	same "$(cat errors)" to-stdout
	contains "$(tail -n 1 live)" "exited with 0"
}

@test "a slow reader loses nothing" {
	head -c 600000 /dev/urandom >data
	iotrace -s 1000 -o - --format binary dd if=data of=out bs=1000 status=none | {
		wait_until test -s out
		dd bs=16 status=none
	} | iotrace replay -o t.json -
	same "$(writes_to_out t.json 'map(.bytes) | add')" 600000
}

@test "--follow reads a growing trace through its rotations" {
	start_shell -o t.bin -o live --rotate 2K
	wait_until test -s t.bin
	start iotrace replay --follow -o followed .
	local reader=$!
	# shellcheck disable=SC2016 # for the traced shell
	say 'for i in {1..200}; do : >file-$i; done'
	wait_until grep -q -s file-200 followed
	# shellcheck disable=SC2016
	say 'for i in {1..200}; do : >file-$i; done'
	end_shell
	wait "$reader"
	cmp live followed
}

# In the middle of a rotation, a directory holds only finished parts.
@test "--follow goes on from a finished part to the live one" {
	start_shell -o t.bin --rotate 1GB
	say ': >before'
	wait_until test -e before
	kill -USR1 "$TRACER"
	wait_until test -e t.part000001.bin
	start iotrace replay --follow -o followed t.part000001.bin
	say ': >after'
	wait_until grep -q -s '"after"' followed
	end_shell
	wait "$!"
}

@test "--follow ends when the writer dies" {
	start_shell -o t.bin
	say ': >marker'
	wait_until test -e marker
	start iotrace replay --follow -o followed t.bin
	wait_until grep -q -s marker followed
	kill_tracer
	local status=0
	wait "$!" || status=$?
	same "$status" 3
}

@test "a writer is seen to live after another that appended to its file has ended" {
	mkfifo other
	start iotrace -A -o t.bin cat other
	wait_until shows t.bin other
	local first=$!
	start_shell -A -o t.bin
	say ': >marker'
	wait_until shows t.bin marker
	echo >other
	wait "$first"
	run -3 iotrace replay -o /dev/null t.bin
	contains "$output" "still being written"
}

@test "parts give the live output together, and paths and stacks alone" {
	mkdir parts
	copy 3000 -k -o parts/t.bin -o live.json --rotate 8K
	iotrace replay --json parts | cmp - live.json
	local parts=(parts/t.part*.bin)
	iotrace replay -o part.json "${parts[-1]}"
	same "$(writes_to_out part.json 'length > 0 and all(.stack and .comm == "dd" and .offset > 0)')" true
	same "$(head -n 1 part.json | jq -r '.command[0]')" dd
	iotrace -o parts/t.bin true
	same "$(iotrace replay --info --json parts | jq -r '.command[0]')" true
	[ -e parts/t.part000002.bin.old ]
}

@test "--keep bounds the trace, and replay says that the start is gone" {
	mkdir ring
	copy 4000 -o ring/t.bin --rotate 4K --keep 3
	same "$(find ring -type f | wc -l) $(find ring -type f -size +4096c)" "3 "
	run -0 iotrace replay -o t.json ring
	contains "$output" "--keep dropped"
	same "$(jq -r .type t.json | head -n 2 | xargs)" "header gap"
	same "$(writes_to_out t.json 'map(.offset) == [range(4000 - length; 4000)]')" true
}

@test "SIGUSR1 and --rotate TIME start a new part" {
	start_shell -o t.bin
	say ': >before; : >past'
	wait_until shows t.bin past
	kill -USR1 "$TRACER"
	wait_until test -e t.part000001.bin
	say ': >after'
	end_shell
	shows t.part000001.bin before
	shows t.bin after
	run ! shows t.bin before
	iotrace -o timed.bin --rotate 50ms sleep 0.1
	iotrace replay --info --json timed*.bin | jq -e '.whole and .parts > 1'
}

@test "what cannot be rotated is refused before the command starts" {
	ln -s /dev/null t.bin
	run ! iotrace -o t.bin --rotate 1M touch ran
	contains "$output" "need a binary trace in a file"
	[ ! -e ran ]
}

@test "a pause is a gap, and paths and offsets are right after it" {
	start_shell --paused -o t.bin
	say 'mkdir -p sub; cd sub; exec 5>out; printf 12345 >&5; : >../unseen; : >../past'
	wait_until test -e past
	kill -USR2 "$TRACER"
	wait_until shows t.bin paused
	say 'printf 678 >&5; : >seen'
	end_shell
	iotrace replay -o t.json t.bin
	same "$(writes_to_out t.json 'map([.path, .offset, .bytes])')" "[[\"$PWD/sub/out\",5,3]]"
	grep -q -F "\"$PWD/sub/seen\"" t.json
	run ! grep -q unseen t.json
	same "$(jq -s 'map(select(.type == "gap")) | length' t.json)" 1
}

@test "the ranks of an MPI job merge by time, each with its host and rank" {
	need mpirun
	mkdir run
	# shellcheck disable=SC2016 # for each rank's shell
	OMPI_MCA_oob_tcp_if_include=lo TMPDIR=$BATS_TEST_TMPDIR \
		mpirun -n 4 --oversubscribe --host localhost:4 --mca btl self,vader iotrace -o 'run/%h-%r.bin' \
		sh -c ': >rank-$OMPI_COMM_WORLD_RANK'
	same "$(ls run)" "$(printf "$(uname -n)-%s.bin\n" 0 1 2 3)"
	iotrace replay -o t.json -o one.bin run
	same "$(calls t.json 'map(.host) | unique[]')" "$(uname -n)"
	same "$(calls t.json 'map(select(.op == "open" and .path == "\(env.PWD)/rank-\(.rank)")) | length')" 4
	same "$(calls t.json 'map(.ts + (.dur // 0)) | . == sort')" true
	iotrace replay --json one.bin | cmp - t.json
}

@test "%p and %r name a trace by its process and Slurm rank" {
	SLURM_PROCID=7 start iotrace -o '%r-%p.bin' true
	wait "$!"
	same "$(iotrace replay --info --json "7-$!.bin" | jq .rank)" 7
}

@test "--info gives the command, machine, time, counts and options" {
	local before after
	before=$(date +%s)
	iotrace -f -o t.bin -o live.json sh -c 'cat missing 2>&-; sleep 0.05'
	after=$(date +%s)
	iotrace replay --info --json t.bin >info
	same "$(jq -c '[.command[0], .host, .kernel, .cwd, .options[0], .processes, .integrity]' info)" \
		"[\"sh\",\"$(uname -n)\",\"$(uname -r)\",\"$PWD\",\"-f\",3,\"whole\"]"
	same "$(jq -c '[.calls, .errors]' info)" "$(calls live.json '[length, (map(.errno // empty) | length)]')"
	same "$(jq .size info)" "$(stat -c %s t.bin)"
	jq -e ".duration >= 5e7 and (.start[:19] + \"Z\" | fromdate | . >= $before and . <= $after)" info
	run -0 iotrace replay --info t.bin
	contains "$output" "command    sh -c 'cat missing 2>&-; sleep 0.05'"
	contains "$output" "integrity  whole"
}

@test "--since, --until and filters write a smaller whole trace" {
	copy 500 -o t.bin -o live.json
	local since until
	since=$(writes_to_out live.json '.[100].ts')
	until=$(writes_to_out live.json '.[199] | .ts + .dur')
	iotrace replay --since "${since}ns" --until "${until}ns" -e trace=write -o part.bin t.bin
	iotrace replay -o part.json part.bin
	same "$(calls part.json .)" "$(writes_to_out live.json '.[100:200]')"
	[ "$(stat -c %s part.bin)" -lt "$(stat -c %s t.bin)" ]
	same "$(iotrace replay --info --json part.bin | jq .whole)" true
}
