#!/usr/bin/env bats
load ../common
load report

record_pair() {
	report -o bad.bin -- habits small-writes bad
	report -o good.bin -- habits small-writes good
}

@test "changes are shown by file, by site and by finding" {
	record_pair
	iotrace compare -o report.json bad.bin good.bin
	same "$(field '.files[] | select(.key | endswith("/data")) | [.before.writes, .after.writes]')" "[400,1]"
	same "$(field '.sites[] | select(.key == "small_writes (habits.c)") | .after.writes')" 1
	contains "$(field '[.findings.fixed[].id]')" small-writes

	run -0 iotrace compare good.bin bad.bin
	contains "$output" "New    small-writes"
	contains "$output" "1 -> 400"
	run -0 iotrace compare bad.bin bad.bin
	contains "$output" "Still  small-writes"
	contains "$output" "No file's I/O changed"
}

@test "pids, temporary names and the working directory are no differences" {
	# shellcheck disable=SC2016
	local name script='
		echo a >"$(mktemp -p .)"; echo b >"$(mktemp -d -p . work.XXXXXXXX)/inner"
		echo c >"lock.$$"; echo d >"job_$$_log"; cat /proc/$$/comm; cd "$(mktemp -d -p .)"
		habits small-writes bad'
	for name in one two; do
		mkdir $name
		(cd $name && report -o ../$name.bin -- sh -c "$script")
	done
	iotrace compare -o report.json one.bin two.bin
	same "$(field '[.files[] | select(.key != "pipe" and .before.calls != .after.calls)]')" "[]"
	same "$(field '[.findings | .fixed[], .new[] | .id] - ["slow-call"]')" "[]"
	contains "$(field '[.findings.remaining[].id]')" small-writes
}

@test "files that really differ are kept apart" {
	report -o a.bin -- sh -c 'echo >january.txt'
	report -o b.bin -- sh -c 'echo >february.txt'
	iotrace compare -o report.json a.bin b.bin
	same "$(field '[.files[] | select(.before.writes != .after.writes) | .key] | sort')" \
		"[\"$PWD/february.txt\",\"$PWD/january.txt\"]"
}

@test "a name that is not UTF-8 keeps its bytes" {
	report -o a.bin -- true
	report -o b.bin -- touch $'bad\xff'
	iotrace compare -o report.json a.bin b.bin
	contains "$(field '.files[].key_hex // empty')" 2f626164ff
}

@test "--fail-above and --fail-on gate a regression" {
	record_pair
	run -1 iotrace compare --fail-above bytes=10%,calls=10% good.bin bad.bin
	contains "$output" "--fail-above: calls grew"
	lacks "$output" "--fail-above: bytes"
	run -0 iotrace compare --fail-above calls=10% bad.bin good.bin
	run -0 iotrace compare --fail-above writes=399,bytes_written=0,time=1h good.bin bad.bin
	run -1 iotrace compare --fail-above writes=398 --fail-above bytes=1G good.bin bad.bin
	run -1 iotrace compare --fail-on small-writes good.bin bad.bin
	run -0 iotrace compare --fail-on small-writes bad.bin bad.bin
}

@test "after a crash nothing is fixed, and a limit fails" {
	report -o before.bin -- habits small-writes bad
	# shellcheck disable=SC2016
	run -137 report -o crashed.bin -- sh -c 'kill -KILL $$'
	run -3 report -o failed.bin -- sh -c 'exit 3'
	run -0 iotrace compare before.bin crashed.bin
	contains "${lines[0]}" "status 0 before, and with signal 9 after"
	contains "$output" "Absent small-writes"
	lacks "$output" Fixed
	iotrace compare -o report.json before.bin failed.bin
	same "$(field '[.status.before.exit, .status.after.exit, .findings.fixed]')" "[0,3,[]]"
	contains "$(field '[.findings.absent[].id]')" small-writes
	run -1 iotrace compare --fail-above time=1h before.bin failed.bin
	contains "$output" "--fail-above: the command ended with status 0 before"
	run -0 iotrace compare --fail-above time=1h failed.bin failed.bin
}

@test "bad usage of compare gets one line" {
	local arguments
	for arguments in a 'a b c' '- -' '--fail-above calls a b' '--fail-above call=1% a b' \
		'--fail-above calls=-1% a b' '--fail-above time=5 a b' '--format html a b' '-o x.csv a b'; do
		# shellcheck disable=SC2086
		run -2 iotrace compare $arguments
		same "${#lines[@]}" 1
	done
	run -1 iotrace compare a b
}
