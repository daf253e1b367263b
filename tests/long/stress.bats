#!/usr/bin/env bats
# Long forms of the stress and load tests.
load ../common
load ../capture/alike

@test "1,000 rounds of forks, execs, signals and kills lose no process" {
	same "$(iotrace -f -o t.bin chaos 11 1000)" survived
	same "$(iotrace replay --json -e trace=faccessat -P "$PWD/round" t.bin | grep -c '"type":"call"')" 1000
	same "$(iotrace -q -o t.bin chaos 12 1000)" survived
	same "$(iotrace -f --no-seccomp -o t.bin chaos 13 1000)" survived
}

@test "1,000 attach and detach cycles amid them lose no process" {
	converse chaos 14 0
	for round in {1..1000}; do
		iotrace -f -q --duration "$((1 + round % 20))ms" -o /dev/null -p "$PROGRAM"
	done
	tell
	wait "$PROGRAM"
	same "$(cat said)" survived
}

@test "offsets equal the kernel's over long random walks" {
	for seed in {100..119}; do
		outcome iotrace -f -e trace=%read,%write -o ../t.json descriptors random "$seed" 1000 >account
		diff account <(transfers t.json && echo "status 0")
	done
}

@test "every call of 10,000 short-lived processes is counted" {
	iotrace -f -e trace=pwrite64 -o t.json crowd processes 10000 0
	same "$(marks t.json data) $(events t.json exit length)" "10000 10001"
}

@test "every one of 100,000 fds, or as many as the limit allows, is known" {
	count=$(($(ulimit -Hn) - 20))
	count=$((count < 100000 ? count : 100000))
	iotrace -e trace=pwrite64 -o t.json crowd fds "$count" 0
	same "$(marks t.json data 'map(.fd) | unique | length')" "$count"
}
