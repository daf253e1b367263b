#!/usr/bin/env bats
# USDT probes in real programs, and in other builds of the test program.
load ../common
load alike
load probe

# build COMPILER FLAG...: makes ./subject.
build() {
	need "$1"
	"$@" -D_GNU_SOURCE -pthread -o subject "$TESTS/programs/probed.c"
}

# row TAG FIELD: from the report in r.json.
row() {
	jq -r --arg tag "$1" ".rows[] | select(.key == \$tag) | .$2" r.json
}

@test "--list-usdt agrees with readelf" {
	need readelf
	readelf -nW /usr/bin/python3 | awk '
		/Provider:/ { provider = $NF }
		/Name:/ { name = $2 }
		/Location:/ { address = "0x" substr($2, 11, 8) }
		/Arguments:/ { $1 = provider ":" name " " address; print }' | sort >expected
	[ -s expected ]
	same "$(iotrace --list-usdt /usr/bin/python3 | tr -s ' ' | sort)" "$(cat expected)"
}

@test "--list-usdt says what is wrong with a file" {
	mkfifo fifo
	echo text >plain
	for file in missing:"No such file" fifo:"not an ELF" plain:"not an ELF" .:"not an ELF"; do
		run iotrace --list-usdt "${file%:*}"
		same "$status ${#lines[@]}" "1 1"
		contains "$output" "${file#*:}"
	done
	run iotrace --list-usdt /bin/true
	same "$status" 0
	contains "$output" "has no probes"
}

@test "probes work without optimisation, without PIE and with clang" {
	build gcc -O0
	gives_arguments ./subject
	build clang -O1 -fno-pie -no-pie
	gives_arguments ./subject
}

@test "probes work in an i386 program" {
	[ "$(uname -m)" = x86_64 ] || skip "i386 programs need x86_64"
	build cc32 -O1
	gives_arguments ./subject
	keeps_sigtrap ./subject
	cc32 -O1 -fPIC -shared -o plugin.so "$TESTS/programs/probed_plugin.c"
	same "$(iotrace -o t.json --usdt 'plugin:*' ./subject plugin ./plugin.so)" $'1\n1'
	same "$(fired called)" '[[1],[2]]'
}

@test "report --by tag shows I/O per import of python3, live and from a trace" {
	echo 'import inner; open("outer.out", "w").write("x" * 700)' >outer.py
	echo 'open("inner.out", "w").write("x" * 30)' >inner.py
	span=(--span 'python:import-find-load-start(str),import-find-load-done')
	iotrace report --by tag --format json -o r.json "${span[@]}" -- /usr/bin/python3 -B -c 'import outer'
	same "$(row outer bytes_written) $(row inner bytes_written)" "700 30"
	iotrace -o t.bin "${span[@]}" /usr/bin/python3 -B -c 'import outer'
	iotrace report --by tag --format json -o r.json t.bin
	same "$(row outer bytes_read) $(row inner bytes_read)" "$(stat -c %s outer.py) $(stat -c %s inner.py)"
}

@test "report --by tag shows I/O per query of PostgreSQL" {
	for directory in /usr/lib/postgresql/*/bin; do PATH=$directory:$PATH; done
	need initdb postgres
	initdb --no-sync --no-locale -A trust data >/dev/null
	single=(postgres --single -F -D data postgres)
	"${single[@]}" <<<'create table t as select generate_series(1, 50000) as n' >/dev/null
	size=$("${single[@]}" <<<"select pg_relation_size('t') as size" | sed -n 's/.*size = "\([0-9]*\)".*/\1/p')
	printf '%s\n' 'select count(*) from t' 'select 1 / 0' 'select sum(n) from t' >queries
	iotrace -o t.json -o t.bin --span 'postgresql:query__start(str),query__done,flat' \
		--usdt postgresql:checkpoint__done "${single[@]}" <queries >answers 2>log
	contains "$(cat answers)" 'count = "50000"'
	same "$(fired query__start 'map(.args[0]) | add')" "$(cat queries)"
	same "$(fired checkpoint__done '.[-1].args[1] * 8 / 1024')" "$(sed -n 's/^shared_buffers = \([0-9]*\)MB.*/\1/p' data/postgresql.conf)"
	iotrace report --by tag --format json -o r.json t.bin
	# The first query reads the table and some catalogs, and the last finds the table cached.
	[ "$(row $'select count(*) from t\n' bytes_read)" -ge "$size" ]
	[ "$(row $'select sum(n) from t\n' bytes_read)" -lt $((size / 4)) ]
}
