#!/usr/bin/env bats
# On real programs the top finding is the true one, and its remedy shows in compare.
load ../common
load report

# blames IDS COMMAND...: its top finding matches the pattern IDS. Saves before.bin.
# A busy machine can make any call slow, so a slow-call may stand before it.
blames() {
	report -o before.bin -- "${@:2}"
	TOP=$(iotrace report before.bin | sed -nE '/^[0-9]+\. slow-call,/d; s/^[0-9]+\. ([a-z-]+),.*/\1/p' | sed -n 1p)
	[[ $TOP =~ ^($1)$ ]] || same "$TOP" "$1"
}

top_advice() {
	field "first(.findings[] | select(.id == \"$TOP\")).advice"
}

# cured_by COMMAND...: compare shows that finding as fixed, and far fewer calls.
cured_by() {
	report -o after.bin -- "$@"
	iotrace compare -o report.json before.bin after.bin
	contains "$(field '[.findings.fixed[].id]')" "$TOP"
	same "$(field '.totals | .after.calls * 2 < .before.calls')" true
}

@test "sqlite3 without a transaction is a sync storm" {
	need sqlite3
	{
		echo 'create table t(x);'
		seq -f 'insert into t values(%g);' 40
	} >each.sql
	echo "begin; $(cat each.sql) commit;" >once.sql
	blames sync-storm sqlite3 a.db '.read each.sql'
	same "$(ids)" sync-storm
	contains "$(top_advice)" BEGIN
	cured_by sqlite3 b.db '.read once.sql'
}

@test "dd bs=1 makes small writes" {
	blames 'small-writes|small-reads' dd if=/dev/zero of=out bs=1 count=3000 status=none
	contains "$(ids)" small-writes
	contains "$(top_advice)" bs=64K
	cured_by dd if=/dev/zero of=out bs=64K count=3000 iflag=count_bytes status=none
}

@test "while read over a pipe makes small reads" {
	blames small-reads bash -c 'seq 600 | while read -r line; do :; done'
	cured_by bash -c 'seq 600 | sed -n s/x/y/p'
}

@test "a long Python module path repeats lookups" {
	need /usr/bin/python3
	mkdir dir{1..100}
	local path imports='import json, csv'
	path=$(printf '%s:' "$PWD"/dir*)
	blames 'failed-lookups|repeated-stat' env PYTHONPATH="$path" /usr/bin/python3 -c "$imports"
	contains "$(top_advice)" PYTHONPATH
	cured_by /usr/bin/python3 -c "$imports"
	same "$(field '[.findings.new[].id] - ["slow-call"]')" "[]"
}

@test "gcc with many -I fails lookups" {
	need gcc
	mkdir dir{1..150}
	printf '#include <%s.h>\n' stdio stdlib string >a.c
	blames failed-lookups gcc -E -o a.i -Idir{1..150} a.c
	cured_by gcc -E -o a.i a.c
}

@test "cp, cat, tar and gzip of a large file have no findings" {
	head -c 8M /dev/urandom >large
	for command in 'cp large copy' 'cat large' 'tar cf large.tar large' 'gzip -1k large'; do
		# shellcheck disable=SC2086
		report -- $command
		same "$command: $(ids)" "$command: "
		same "$(row "$PWD/large" .bytes_read)" 8388608
	done
}
