#!/usr/bin/env bats
# CSV and SQLite.
load ../common

# as_json FILE.csv: its rows, as read by a strict parser that is not ours.
as_json() {
	/usr/bin/python3 -c 'import csv, json, sys
print(json.dumps(list(csv.DictReader(open(sys.argv[1], newline="", encoding="utf-8"), strict=True))))' "$1"
}

@test "CSV and SQLite have the same columns, and the values of the JSON keys" {
	iotrace -k --tag t -o t.csv -o t.db -o t.json journal
	same "$(head -1 t.csv | tr -d '\r')" "$(sqlite3 t.db "SELECT group_concat(name) FROM pragma_table_info('calls')")"

	sqlite3 -json t.db 'SELECT * FROM calls' >db.json
	same "$(as_json t.csv | jq -c 'map(map_values(ltrimstr("\u0027")))' | cksum)" \
		"$(jq -c 'map(map_values(. // "" | tostring))' db.json | cksum)"
	same "$(calls t.json 'map(del(.type, .site)) | .[]' | jq -cS . | cksum)" \
		"$(jq -cS '.[] | del(.site, .host, .time) | with_entries(select(.value != null)) |
			(.args, .stack | select(.)) |= fromjson' db.json | cksum)"
	same "$(sqlite3 t.db "SELECT count(*), sum(bytes), max(offset) FROM calls WHERE path = '$PWD/table.dat' AND op = 'write'")" \
		"64|$(stat -c %s table.dat)|258048"
}

@test "a replay exports what the live run did" {
	iotrace -k -o t.iot -o live.csv -o live.db -o live.folded -o live.perfetto.json journal
	iotrace replay -o again.csv -o again.db -o again.folded -o again.perfetto.json t.iot
	cmp live.csv again.csv
	cmp live.folded again.folded
	cmp live.perfetto.json again.perfetto.json
	same "$(sqlite3 again.db 'SELECT * FROM calls' | cksum)" "$(sqlite3 live.db 'SELECT * FROM calls' | cksum)"
}

@test "every row has its host, rank and wall-clock time" {
	made_up_trace a.iot alpha features
	iotrace replay -o t.db a.iot
	same "$(sqlite3 t.db 'SELECT host, rank, time FROM calls LIMIT 1')" 'alpha|3|2023-11-14T22:13:20.001000000Z'

	iotrace -o b.iot -o b.db journal
	iotrace replay -o both.db a.iot b.iot
	first="SELECT min(time) FROM calls WHERE host = '$(uname -n)'"
	same "$(sqlite3 both.db "$first")" "$(sqlite3 b.db "$first")"
	same "$(sqlite3 b.db "SELECT abs(unixepoch(min(time)) - $(stat -c %Y table.dat)) < 120 FROM calls")" 1
}

@test "odd file names survive CSV and SQLite" {
	names=('a,b' 'q"uote' $'new\nline' "x'); DROP TABLE calls;--" $'bad\xff')
	touch "${names[@]}"
	iotrace -e trace=openat -P "$PWD" -o t.csv -o t.db cat "${names[@]}"
	expected=$(jq -cn '$ARGS.positional' --args "${names[@]/#/$PWD/}")
	same "$(as_json t.csv | jq -c 'map(.path)')" "$expected"
	same "$(sqlite3 -json t.db 'SELECT path FROM calls' | jq -c 'map(.path)')" "$expected"
	same "$(sqlite3 t.db 'SELECT substr(path_hex, -8) FROM calls WHERE path_hex NOT NULL')" 626164ff
}

@test "no CSV cell is a formula" {
	for tag in '=1+1' '+1' '-1+1' '@SUM(A1)' $'\t=1' $'\r=1' ' =1' "'=1"; do
		iotrace --tag="$tag" -e trace=openat -o t.csv true
		same "$(as_json t.csv | jq -r '.[0].tag')" "'$tag"
	done
	iotrace --tag='a;=1' -e trace=access -o t.csv journal
	contains "$(tail -1 t.csv)" ',"a;=1",'
	same "$(as_json t.csv | jq -r '.[-1].ret')" -1
}

@test "SQLite keeps runs, probes, gaps and requests" {
	made_up_trace t.iot alpha features
	iotrace replay -o t.db t.iot
	same "$(sqlite3 t.db 'SELECT host, start, command, stop_cost, whole FROM runs')" \
		'alpha|2023-11-14T22:13:20.000000000Z|["app","--flag"]|1000|1'
	same "$(sqlite3 t.db 'SELECT provider, name, args, comm FROM probes')" 'db|commit|[-5,"commit",null]|app'
	same "$(sqlite3 t.db 'SELECT kind, reason, count, dur FROM gaps')" 'paused|tracing was paused||2000000'
	same "$(sqlite3 t.db "SELECT group_concat(depth) FROM calls WHERE async = 'io_uring'")" 1,2,3
	same "$(sqlite3 t.db 'SELECT name FROM calls WHERE ret IS NULL AND dur IS NULL')" read
}

@test "SQLite has JIT frames under their final names" {
	made_up_trace t.iot alpha features
	iotrace replay -o t.db t.iot
	same "$(sqlite3 t.db "SELECT DISTINCT site, stack ->> '\$[0].func' FROM calls WHERE op = 'write'")" \
		'Lapp/Log;::flush|Lapp/Log;::flush'
	same "$(sqlite3 t.db 'SELECT DISTINCT func FROM frames WHERE jit')" 'Lapp/Log;::flush'
}

@test "SQLite stores a stack once, and looks calls up by index" {
	iotrace -k -o t.db journal
	same "$(sqlite3 t.db "SELECT count(*) FROM frames WHERE func = 'log_bytes'")" 1
	for where in "path = 'x'" "name = 'x'" 'ts < 5' 'pid = 1'; do
		contains "$(sqlite3 t.db "EXPLAIN QUERY PLAN SELECT * FROM calls WHERE $where")" 'USING INDEX'
	done
}

@test "a killed iotrace leaves a database with its rows" {
	start iotrace -o t.db sh -c 'echo hello >out; exec sleep 1000'
	mkdir copy
	# The journal, copied last, undoes a commit that is still under way.
	write_is_committed() {
		cp t.db t.db-journal copy &&
			writer=$(sqlite3 copy/t.db "SELECT pid FROM calls WHERE op = 'write'") && [ -n "$writer" ]
	}
	wait_until write_is_committed
	tracer=$(awk '/^TracerPid/ { print $2 }' "/proc/$writer/status")
	[ "$tracer" -gt 0 ]
	kill -KILL "$tracer"
	wait "$!" || true
	same "$(sqlite3 -cmd '.timeout 60000' t.db "SELECT bytes, whole FROM calls, runs WHERE op = 'write'")" '6|0'
}

@test "-A adds to CSV and SQLite, and without it they are replaced" {
	made_up_trace a.iot alpha features
	made_up_trace b.iot beta features
	iotrace replay -A -o t.csv -o t.db a.iot
	iotrace replay -A -o t.csv -o t.db b.iot
	same "$(as_json t.csv | jq -c 'group_by(.host) | map(length)')" '[6,6]'
	same "$(sqlite3 t.db 'SELECT runs.host, count(*), count(DISTINCT stack_id) FROM call_rows
		JOIN runs ON runs.id = run_id GROUP BY 1')" $'alpha|6|2\nbeta|6|2'

	iotrace replay -o t.csv -o t.db b.iot
	same "$(as_json t.csv | jq length) $(sqlite3 t.db 'SELECT count(*) FROM calls')" '6 6'
}

@test "-A leaves a file that is not an export alone" {
	made_up_trace t.iot alpha features
	echo a,b | tee other.csv >text.db
	sqlite3 other.db 'CREATE TABLE mine (x)'
	iotrace replay -o cut.csv t.iot
	truncate -s -5 cut.csv
	for file in other.csv cut.csv text.db other.db; do
		before=$(cksum "$file")
		run -1 iotrace replay -A -o "$file" t.iot
		contains "$output" "cannot append to $file"
		same "$(cksum "$file")" "$before"
	done
}

@test "SQLite needs a file, and takes any name for it" {
	made_up_trace t.iot alpha features
	for name in - '|cat' /dev/null; do
		run -1 iotrace replay --format sqlite -o "$name" t.iot
		contains "$output" 'name a file with -o'
	done
	iotrace replay --format sqlite -o :memory: t.iot
	same "$(sqlite3 ./:memory: 'SELECT count(*) FROM calls')" 6
}
