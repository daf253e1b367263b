#!/usr/bin/env bats
# Perfetto, folded stacks, and what holds for every export.
load ../common

ALL=(t.csv t.db t.folded t.perfetto.json)

# records JQ: applies JQ to the records of t.perfetto.json.
records() {
	jq -cr ".traceEvents | $1" t.perfetto.json
}

@test "Perfetto has a slice for each call, in microseconds" {
	iotrace -o t.perfetto.json -o t.json journal
	same "$(records 'map(select(.ph == "X") | [.name, .tid, (.ts * 1000 | round), .args.path])')" \
		"$(calls t.json 'map([.name, .tid, .ts, .path])')"
	same "$(records 'map(select(.name == "fsync") | .dur * 1000 | round)')" \
		"$(calls t.json 'map(select(.name == "fsync") | .dur)')"
}

# The format forbids a slice that begins inside another on its thread and outlasts it.
# shellcheck disable=SC2016
@test "Perfetto's slices nest on each thread, and each record has the format's members" {
	iotrace -f -e trace=all -o t.perfetto.json sh -c 'sleep 0.3 | cat; trap : USR1; kill -USR1 $$'
	same "$(records 'map(select(.ph == "X") | {tid, from: (.ts * 1000 | round), to: ((.ts + .dur) * 1000 | round)})
		| group_by(.tid) | map(sort_by(.from) | . as $all | range(1; length) | $all[. - 1:. + 1]
		| select(.[1].from < .[0].to and .[1].to > .[0].to))')" '[]'
	same "$(records 'map([.ph, .s, (.pid, .tid, .ts, .name, .cat, .args | type)]) | unique')" \
		"$(jq -cn '[["M", null], ["X", null], ["i", "t"]] | map(. + ["number", "number", "number", "string", "string", "object"])')"
}

@test "Perfetto names a process after what it executed" {
	iotrace -o t.perfetto.json sh -c 'exec journal'
	same "$(records 'map(select(.name == "process_name") | .args.name) | .[-2:]')" '["sh","journal"]'
}

@test "Perfetto shows requests overlapping, and probes, gaps and unfinished calls" {
	made_up_trace t.iot alpha features
	iotrace replay -o t.perfetto.json t.iot
	same "$(records 'map(select(.id and .cat == "read")) | group_by(.id) | map(map(.ph, .ts + 0) + [.[0].args.depth])')" \
		'[["b",4000,"e",9000,1],["b",5000,"e",10000,2],["b",6000,"e",11000,3]]'
	same "$(records 'map(select(.cat == "probe") | [.name, .ts + 0, .args.args])')" '[["db:commit",12000,[-5,"commit",null]]]'
	same "$(records 'map(select(.cat == "gap") | [.ph, .ts + 0, .args.reason])')" \
		'[["i",15000,"tracing was paused"],["b",13000,null],["e",15000,null]]'
	same "$(records 'map(select(.tid == 101 and .ph != "i") | [.name, .args.name // .dur + 0, .args.ret])')" \
		'[["thread_name","worker",null],["read",4000,null]]'
}

@test "Perfetto keeps equal pids of two hosts apart" {
	made_up_trace a.iot alpha features
	made_up_trace b.iot beta features
	iotrace replay -o t.perfetto.json a.iot b.iot
	same "$(records 'map(select(.ph == "X")) | group_by(.pid) | map(map(.args.host) | unique)')" '[["alpha"],["beta"]]'
	same "$(records 'map(select(.ph == "X") | .tid) | unique | length')" 4
	same "$(records 'map(select(.name == "process_name") | .args.name | select(test("app"))) | sort')" \
		'["alpha: app","beta: app [100]"]'
}

@test "Perfetto refuses -A" {
	echo old >t.perfetto.json
	run ! iotrace -A -o t.perfetto.json touch ran
	contains "$output" 'leave out -A'
	same "$(cat t.perfetto.json)" old
	[ ! -e ran ]
}

@test "folded stacks are weighted by calls or bytes" {
	iotrace -k -o t.iot -o t.folded journal
	grep -Eq '^journal;.*;main;save_table;.*write 64$' t.folded
	grep -Eq '^journal;.*;main;find_config;.*access(at)? 30$' t.folded
	iotrace replay --weight bytes -o t.folded t.iot
	grep -Eq '^journal;.*;main;save_table;.*write 262144$' t.folded
	run ! grep find_config t.folded
}

@test "folded stacks have final JIT names, and times without the cost of tracing" {
	made_up_trace t.iot alpha features
	run -0 --separate-stderr iotrace replay --format folded --weight time t.iot
	same "$output" $'app;main;Lapp/Log:::flush;write 8000\napp;pread64 15000000'
}

@test "merged runs keep their own JIT names, and a runtime's passes the site on" {
	made_up_trace a.iot alpha features
	made_up_trace b.iot beta features
	iotrace replay -o t.db -o t.folded a.iot b.iot
	same "$(sqlite3 t.db "SELECT DISTINCT host, site FROM calls WHERE op = 'write' ORDER BY 1")" \
		$'alpha|Lapp/Log;::flush\nbeta|main (app.c:7)'
	same "$(grep write t.folded)" $'app;main;Lapp/Log:::flush;write 2\napp;main;Ljava/io/Writer:::write;write 2'
	same "$(iotrace report --by site --json a.iot b.iot | jq -c '[.rows[] | select(.writes == 2).key] | sort')" \
		'["Lapp/Log;::flush","main (app.c:7)"]'
}

@test "folded stacks of a trace without stacks say how to get them" {
	iotrace -o t.iot journal
	run -0 iotrace replay -o t.folded t.iot
	contains "$output" 'record with -k'
	grep -qx 'journal;fsync 8' t.folded
}

@test "a format with no place for a gap tells of it" {
	made_up_trace t.iot alpha features
	for file in t.csv t.folded; do
		run -0 iotrace replay -o "$file" t.iot
		contains "$output" "$file has a gap that its format cannot show: tracing was paused"
	done
}

@test "of many gaps, three are told and all are counted" {
	for host in a b c d e; do made_up_trace $host.iot $host features; done
	run -0 iotrace replay -o t.csv ./?.iot
	same "${#lines[@]}" 4
	contains "${lines[3]}" 't.csv has 5 gaps in all'
}

@test "a command that cannot start leaves exports as they were" {
	for file in "${ALL[@]}"; do
		run -127 iotrace -o "$file" ./missing
		contains "$output" missing
		[ ! -e "$file" ]
		echo old >"$file"
		run -127 iotrace -o "$file" ./missing
		same "$(cat "$file")" old
	done
}

@test "an export that finds no room fails with one line" {
	made_up_trace t.iot alpha many 3000 100 100
	for file in "${ALL[@]}"; do
		run -1 env --ignore-signal=XFSZ prlimit --fsize=4096 iotrace replay -o "$file" t.iot
		contains "$output" "cannot write to $file"
		same "${#lines[@]}" 1
	done
}

@test "absurd and missing values leave every export well-formed" {
	made_up_trace t.iot '' absurd
	iotrace replay "${ALL[@]/#/-o}" t.iot
	same "$(records 'map(select(.ph == "X" or .ph == "b" and .cat != "gap")) | length')" 60
	same "$(sqlite3 t.db "SELECT count(*), min(json_valid(coalesce(stack, '[]'))) FROM calls")" '60|1'
	same "$(sqlite3 :memory: '.import --csv t.csv t' 'SELECT count(*) FROM t')" 60
	same "$(awk '{ sum += $NF } END { print sum }' t.folded)" 60
}
