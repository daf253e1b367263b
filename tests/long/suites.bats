#!/usr/bin/env bats
# Large real programs give the results that they give untraced.
load ../common
load ../capture/alike

# The totals and the tests that failed, from a run in a network namespace that has
# only loopback. That does not confine vsock, so its tests are left out.
# So are UDP-Lite's, which fail in a racy way on kernels that have dropped it.
python_verdicts() {
	unshare -n --map-current-user --keep-caps sh -c \
		'ip link set lo up && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' - \
		env --default-signal "${@:2}" /usr/bin/python3 -m test -v -i '*VSOCK*' -i '*UDPLITE*' \
		"$1" >log 2>&1 3>&- || true
	grep -a -E '^(FAIL: |ERROR: |Ran |OK|FAILED|Tests result)' log | sed 's/ in [0-9.]*s$//'
}

python_suite() {
	need ip
	python_verdicts "$1" >untraced
	python_verdicts "$1" iotrace -f -o "$PWD/x.bin" >traced
	grep -q '^Ran [1-9]' untraced
	diff untraced traced || { tail -n 60 log && false; }
	iotrace replay --info x.bin
	sed 's/^/# /' traced >&3
}

@test "CPython's test_os" { python_suite test_os; }
@test "CPython's test_posix" { python_suite test_posix; }
@test "CPython's test_fileio" { python_suite test_fileio; }
@test "CPython's test_subprocess" { python_suite test_subprocess; }
@test "CPython's test_signal" { python_suite test_signal; }
@test "CPython's test_socket" { python_suite test_socket; }
@test "CPython's test_fcntl" { python_suite test_fcntl; }
@test "CPython's test_mmap" { python_suite test_mmap; }
@test "CPython's test_select" { python_suite test_select; }
@test "CPython's test_eintr" { python_suite test_eintr; }
@test "CPython's test_pty" { python_suite test_pty; }
@test "CPython's test_threading" { python_suite test_threading; }

@test "PostgreSQL serves pgbench, and its books balance" {
	PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
	need initdb pgbench
	export PGHOST=$PWD PGDATABASE=postgres
	initdb -N -A trust data >/dev/null
	start iotrace -f -o t.bin postgres -D data -k "$PWD" -c listen_addresses= 2>server.log
	server=$!
	wait_until pg_isready -q
	pgbench -q -i
	contains "$(pgbench -c 4 -j 2 -t 200)" "processed: 800/800"
	same "$(psql -XAtc 'select count(*), sum(delta) = (select sum(abalance) from pgbench_accounts)
		from pgbench_history')" '800|t'
	kill -TERM "$server"
	wait "$server"
	contains "$(tail -n 1 server.log)" "shut down"
	iotrace replay --json -e trace=fdatasync t.bin >t.json
	[ "$(calls t.json 'map(select(.path | contains("/pg_wal/"))) | length')" -ge 200 ]
}

# The JVM and Go programs each have eight threads write 200 blocks of 100 bytes to a file of their own.
wrote_eight_files() {
	same "$(calls t.json 'map(select(.op == "write" and (.path | test("/part[0-7]$"))))
		| group_by(.path) | map([length, .[-1].offset]) | [length, unique]')" '[8,[[200,19900]]]'
}

@test "a JVM runs threads, a child and its own SIGSEGV handler" {
	need javac
	javac -d . "$TESTS/programs/Writers.java"
	same "$(iotrace -f -o t.json java Writers)" "$(java Writers)"
	wrote_eight_files
}

@test "a Go program runs with its preemption signals" {
	need go
	GOPROXY=off GOFLAGS=-buildvcs=false CGO_ENABLED=0 go build -o writers "$TESTS/programs/writers.go"
	same "$(iotrace -f -o t.json ./writers)" "$(./writers)"
	wrote_eight_files
}

@test "make -j4 builds this project" {
	mkdir build
	cd build
	"$SOURCE_DIR/configure" -q CFLAGS=-O0
	iotrace -f -o ../t.bin make -s -j4 iotrace
	same "$(./iotrace --version)" "$(iotrace --version)"
	iotrace replay --json -e trace=%open -P "$PWD" ../t.bin >../t.json
	same "$(calls ../t.json 'map(.path | select(endswith(".o"))) | unique | length')" \
		"$(find . -name '*.o' | wc -l)"
}
