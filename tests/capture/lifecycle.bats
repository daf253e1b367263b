#!/usr/bin/env bats
# Threads, forks and execs.
load ../common
load alike

@test "a thread that execs takes the leader's id" {
	alike "the leader: 1" lifecycle thread-execs
	for trace in trace.json alone.json plain.json; do
		same "$(marks $trace after-exec 'map(.tid == .pid)')" '[true]'
		same "$(calls $trace 'map(select(.name == "execve").ret)')" '[0,0]'
	done
}

@test "a process outlives its leader" {
	run -7 lifecycle leader-exits
	run -7 iotrace -o t.json lifecycle leader-exits
	same "$(marks t.json after-leader 'map(.tid != .pid)')" '[true]'
}

@test "vfork children run, and are reported only with -f" {
	alike "$(yes 'the leader: 1' | head -n 20)" lifecycle vforks
	same "$(marks trace.json after-exec) $(marks plain.json after-exec)" "20 20"
	same "$(marks alone.json after-exec) $(events alone.json end '.[0].children_left_out')" "0 20"
}

@test "without -f iotrace says how many children it left out" {
	run -0 iotrace -o /dev/null sh -c '/bin/true; /bin/true; :'
	contains "$output" "2 child processes were left out"
}

@test "CLONE_UNTRACED does not make a child whose calls fail" {
	alike "" lifecycle untraced-clones
	same "$(marks trace.json child)" 2
}

@test "a child whose parent is killed during the fork runs on" {
	alike "" lifecycle killed-while-forking
	same "$(events trace.json spawn length)" "$(events trace.json exit 'length - 1')"
}

@test "busy threads do not starve another" {
	for idle in 0 100; do
		iotrace -o t.json lifecycle busy-neighbours "$idle"
		same "$(grep -c '"type":"call".*/modest"' t.json)" 100
	done
}

@test "a process that is not dumpable shows addresses, its threads, and one note" {
	run -0 iotrace -o t.json lifecycle not-dumpable
	same "${#lines[@]}" 1
	contains "$output" "not dumpable"
	same "$(calls t.json 'map(select(.name == "faccessat" and .path != "/etc/ld.so.preload") | [.errno, .path])')" \
		'[["ENOENT",null],["ENOENT",null]]'
	same "$(marks t.json data 'map(select(.op == "write") | .tid != .pid)')" '[true]'
}

@test "events carry the name that a thread has by then" {
	iotrace -o t.json lifecycle renamed
	same "$(marks t.json thread '.[0].comm') $(marks t.json leader '.[0].comm')" "worker boss"
}

@test "forks, execs, signals and kills at random lose no process" {
	same "$(chaos 1 60)" survived
	same "$(iotrace -q -o t.bin chaos 2 60)" survived
	same "$(iotrace -f --no-seccomp -o t.bin chaos 3 60)" survived
	same "$(iotrace -f -o t.json chaos 4 60)" survived
	same "$(grep -c '"type":"call".*/round"' t.json)" 60
}
