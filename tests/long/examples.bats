#!/usr/bin/env bats
# The examples in the manual's pages run as they are printed.
load ../common

setup() {
	common_setup
	need mandoc make sqlite3
	cc -g -o app "$TESTS/programs/logger.c"
	echo 'import json' >app.py
	printf 'all:\n\t-cat missing\n' >Makefile
	echo 'create table t(x);' >load.sql
	mkdir ssd
	start sleep 1000
	disown
}

# examples PAGE: runs them. Only another machine, its disk and the pid 4242 have stand-ins.
examples() {
	mandoc -T ascii -O width=200 "$SOURCE_DIR/man/$1" | sed 's/.\x08//g' |
		sed -n '/^EXAMPLES/,/^[A-Z]/s/^ *//p' | sed -e :a -e '/\\$/{N;s/\\\n//;ba}' |
		grep -E '^(iotrace|fio|jq|mkdir|mpirun|ssh) ' |
		sed -e "s/-p 4242/-p ${STARTED[0]} --duration 0.1s/; s|/mnt/ssd|ssd|; s/^ssh node7 //" >commands
	[ -s commands ]
	run sh -x "${2:--e}" commands
}

@test "those of replay" {
	need mpirun
	export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader \
		OMPI_MCA_oob_tcp_if_include=lo TMPDIR=$BATS_TEST_TMPDIR
	iotrace -o trace.bin ./app
	examples iotrace-replay.1
	same "$status" 0
	same "$(sqlite3 job.sqlite 'select count(*) from runs')" 4
}

@test "those of re-execution" {
	need fio
	examples iotrace-execute.1
	same "$status" 0
	cmp <(wc -c <app.db) <(wc -c <"ssd/try$PWD/app.db")
}

@test "those of injection, of which the first makes cp fail" {
	head -c 1000000 /dev/zero >a
	examples iotrace-inject.7 +e
	same "$status" 0
	contains "$output" "No space left on device"
	lacks "$output" "iotrace: cannot"
}

@test "those of the output's format" {
	examples iotrace-output.5
	same "$status" 0
	contains "$output" "$PWD/missing"
}

@test "those of probes" {
	examples iotrace-probes.7
	same "$status" 0
	contains "$output" " TAG"
}

@test "those of stacks" {
	need javac
	echo 'class App { public static void main(String[] words) { System.out.println(1); } }' >App.java
	javac App.java
	examples iotrace-stacks.7
	same "$status" 0
	grep -q App.main io.folded
}
