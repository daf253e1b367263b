#!/usr/bin/env bats
# The queries of docs/exports.md, taken from the page itself.
load ../common

# query N: runs the Nth, and prints its result with single spaces between the cells.
query() {
	awk -v wanted="$1" '
		/^### / { count++ }
		/^```/ { inside = !inside; next }
		inside && count == wanted' "$SOURCE_DIR/docs/exports.md" >query.sh
	sh -e query.sh >result
	sed 's/│/ /g; s/  */ /g; s/^ //; s/ $//' result
}

@test "the SQLite queries find what the program did" {
	iotrace -f -k -o trace.db journal
	contains "$(query 1)" "$PWD/table.dat 74 262144 "
	line=$(grep -n 'write(fd, "x"' "$TESTS/programs/journal.c" | cut -d: -f1)
	[[ $(query 2 | sed -n 3p) == "log_bytes ("*"journal.c:$line) $PWD/journal.log 2000 1" ]]
	same "$(query 3 | sed -n 3p)" "$PWD/missing.conf 30"
	contains "$(query 4)" $'\nsave_table 8 '
	contains "$(query 4)" $'\nmain 8 '
}

@test "the DuckDB query compares many machines' exports" {
	need duckdb
	mkdir exports
	iotrace -k -o 'exports/%h-%p.csv' journal
	iotrace -e trace=openat -o exports/no-writes.csv true
	made_up_trace alpha.iot alpha features
	iotrace replay -o exports/alpha.csv alpha.iot
	contains "$(query 5)" 'alpha 2 30 5 2023-11-14 22:13:20.001'
	contains "$(query 5)" ' 2064 264144 '
}

@test "the page names every column" {
	iotrace -o t.db true
	columns=$(sqlite3 t.db "SELECT DISTINCT c.name FROM sqlite_schema t, pragma_table_info(t.name) c")
	contains "$columns" path_hex
	for column in $columns; do
		contains "$(cat "$SOURCE_DIR/docs/exports.md")" "\`$column\`"
	done
}
