#!/usr/bin/env bats
# Each rule, on a program with the habit and on its well-behaved twin.
load ../common
load report

# finds ID PATH CALLS: the habit gives that one finding, at its own function; the twin gives none.
finds() {
	local finding=".findings[] | select(.id == \"$1\")"

	report -- habits "$1" bad
	same "$(ids)" "$1"
	same "$(field "$finding | .site.func")" "${1//-/_}"
	contains "$(field "$finding | .path")" "$2"
	[ -z "$3" ] || same "$(field "$finding | .calls")" "$3"
	[ "$(field "$finding | .advice | length")" -gt 20 ]

	rm -f data name*
	report -- habits "$1" good
	same "$(ids)" ""
}

@test "small-reads" { finds small-reads "$PWD/data" 400; }
@test "small-writes" { finds small-writes "$PWD/data" 400; }
@test "reread" { finds reread "$PWD/data" 36; }
@test "reopen" { finds reopen "$PWD/data" 400; }
@test "repeated-stat" { finds repeated-stat "$PWD/data" 399; }
@test "failed-lookups" { finds failed-lookups "$PWD/name" 400; }
@test "sync-storm" { finds sync-storm "$PWD/data" 80; }
@test "fd-leak" { finds fd-leak "$PWD/name" 100; }
@test "random-access" { finds random-access "$PWD/data" ""; }
@test "busy-poll" { finds busy-poll "pipe:[" ""; }
@test "lock-wait" { finds lock-wait "$PWD/data" 1; }

@test "slow-call is for files, not for waiting on a pipe" {
	local slow='[.findings[] | select(.id == "slow-call" and .time >= 150000000)]'

	report -- habits slow-call bad
	# A busy machine can make other calls slow too.
	contains "$(field "$slow | map([.path, .site.func])")" "[\"$PWD/data\",\"slow_call\"]"
	report -- habits slow-call good
	same "$(field "$slow | map(select(.path // \"\" | startswith(\"pipe\")))")" "[]"
}

@test "a finding names the line, the evidence and the gain" {
	local line
	line=$(grep -n 'the small write' "$TESTS/programs/habits.c" | cut -d: -f1)

	run -0 iotrace report --limit 5 -- habits small-writes bad
	contains "$output" "from small_writes (habits.c:$line)"
	contains "$output" "400 writes of 1 byte to data"
	contains "$output" "64 KiB writes would need 1 call"
}

@test "a finding names the libc function of its own calls, not another on the line" {
	report -- habits sync-storm bad
	same "$(field '.findings[] | select(.id == "sync-storm") | .via')" fsync
}

@test "the line that calls into a library without sources gets the blame" {
	need gcc
	cat >app.c <<-'EOF'
		#include <sqlite3.h>
		static void save(sqlite3 *db) { sqlite3_exec(db, "insert into t values(1)", 0, 0, 0); }
		int main(void)
		{
			sqlite3 *db;
			sqlite3_open("a.db", &db);
			sqlite3_exec(db, "create table t(x)", 0, 0, 0);
			for (int i = 0; i < 20; i++)
				save(db);
		}
	EOF
	gcc -g -o app app.c -lsqlite3
	report -- ./app
	same "$(field '.findings[] | select(.id == "sync-storm") | .site | [.func, .line]')" '["save",2]'
}

@test "many failed names from one site are one finding" {
	report -- habits failed-lookups bad
	same "$(field '[.findings[] | select(.id == "failed-lookups") | .files]')" "[400]"
}

@test "findings are ranked by time" {
	report -- sh -c 'habits small-writes bad; habits lock-wait bad; habits reopen bad'
	same "$(field '[.findings[].time] | length >= 3 and . == (sort | reverse)')" true
}

@test "--limit bounds the findings of a text report" {
	run -0 iotrace report --no-stacks --limit 1 -- sh -c 'habits small-writes bad; habits reopen bad'
	contains "$output" $'\n1. '
	lacks "$output" $'\n2. '
	contains "$output" 'see --limit'
}

@test "a lock that is never granted is reported" {
	need flock
	exec 8>lock
	flock 8
	# shellcheck disable=SC2016
	start iotrace report -o report.json -- sh -c 'echo $$ >pid; exec flock lock true' 8>&-
	wait_until test -s pid
	wait_until grep -q -- "-> FLOCK .* $(cat pid) " /proc/locks
	sleep 0.15 # a shorter wait is no finding
	kill "$(cat pid)"
	wait "$!" || true
	same "$(field '.findings[] | select(.id == "lock-wait") | .path')" "$PWD/lock"
}

@test "a wait ends when another thread replaces the program" {
	exec 8>lock
	flock 8
	report --no-stacks -o t.bin -o t.perfetto.json -- /usr/bin/python3 -ISc 'import _thread, fcntl, os, time
def replace():
    while not any("->" in line and f" {os.getpid()} " in line for line in open("/proc/locks")):
        time.sleep(0.05)
    time.sleep(0.15)
    os.execv("/bin/true", ["true"])
_thread.start_new_thread(replace, ())
fcntl.flock(open("lock"), fcntl.LOCK_EX)'
	iotrace replay -o t.json t.bin
	local wait
	wait=$(jq -s '(map(select(.type == "exec"))[-1].ts) - (map(select(.name == "flock"))[-1].ts)' t.json)
	same "$(field '.findings[] | select(.id == "lock-wait") | .time')" "$wait"
	same "$(jq '.traceEvents | map(select(.name == "flock"))[-1].dur * 1000 | round' t.perfetto.json)" "$wait"
}

@test "attempts on a lock that is taken are a wait too" {
	report --no-stacks -- /usr/bin/python3 -ISc 'import fcntl, os, time
file = open("lock", "w")
fcntl.lockf(file, fcntl.LOCK_EX)
if os.fork():
    os.wait()
else:
    for i in range(8):
        try: fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError: time.sleep(0.02)'
	[[ $(field '.findings[].evidence') =~ repeated\ attempts\ for\ a\ lock\ on\ lock.*had\ locked\ it ]]
}

@test "a filter that hides the closes does not make a leak" {
	report -e trace=%open -- habits fd-leak good
	same "$(ids)" ""
	contains "$(field .warnings)" filter
}

@test "a cache of descriptors is no leak, and one pass of syncs no storm" {
	report -- habits cache good
	same "$(ids)" ""
}

@test "requests and replies over pipes cannot be buffered" {
	# shellcheck disable=SC2016
	report -- bash -c 'coproc cat; for i in {1..400}; do
		echo >&"${COPROC[1]}"; read -r <&"${COPROC[0]}"; done'
	same "$(ids)" ""
}

@test "the small last piece of each of many files is no finding" {
	report -- habits tails good
	same "$(ids)" ""
}

@test "a second look at a file that has just been opened is neither polling nor a repeat" {
	report -- habits whole-files good
	same "$(ids)" ""
}

@test "asking whether a file is a directory is no failed lookup" {
	touch name{0..399}
	report -- habits type-probes good
	same "$(field '.totals.errors >= 400')" true
	same "$(ids)" ""
}

@test "calls are counted by their names, and a sync by the bytes of its own file" {
	report --no-stacks -- habits mixed-syncs bad
	[[ $(field '.findings[] | select(.id == "sync-storm") | .evidence') == \
		'100 fdatasync and 40 fsync calls on log, '*' one for every 4 KiB written' ]]
}

@test "the saving of a reopen includes the calls that come with it" {
	report --no-stacks -o t.bin -- /usr/bin/python3 -ISc 'import os
for i in range(200):
    fd = os.open("/etc/passwd", os.O_RDONLY)
    os.fstat(fd), os.lseek(fd, 0, 1), os.close(fd)'
	whole=$(field '.findings[] | select(.id == "reopen").saving')
	iotrace report -e trace=%open -o report.json t.bin
	# A call that stopped is taken to cost a microsecond at least.
	same "$(field ".findings[] | select(.id == \"reopen\") | [.saving > 0, .saving <= .time + 1000 * .calls, .saving < $whole]" | tr -d ' \n')" \
		'[true,true,true]'
}

@test "the cost of stops is no saving" {
	report --no-fast -- habits small-writes bad
	same "$(field '.findings[] | select(.id == "small-writes") | .saving <= .calls * 2000')" true
}

@test "closing leaked descriptors saves no time, and is shown all the same" {
	run -0 iotrace report -o report.json -o - -- habits fd-leak bad
	same "$(field '.findings[] | select(.id == "fd-leak") | .saving')" 0
	contains "$output" ". fd-leak, "
}

@test "findings under 1% of the run are one line, but stay in JSON and fail a gate" {
	# Calls on these devices count for at most 10 us each, however busy the machine is.
	report --no-stacks -o t.bin -- sh -c 'dd if=/dev/zero of=/dev/null bs=1 count=300 status=none; sleep 1'
	contains "$(ids)" small-writes
	run -1 iotrace report --fail-on small-writes t.bin
	contains "$output" "2 findings under 1% of the run (small-"
	lacks "$output" "bs=64K"
	contains "$(iotrace report --limit 5 t.bin)" " to save, from dd"
}

@test "findings need no stacks" {
	report --no-stacks -- habits small-writes bad
	same "$(field '.findings[] | select(.id == "small-writes") | [.calls, .site]')" "[400,null]"
}

@test "--fail-on fails on the named findings only" {
	run -1 --separate-stderr iotrace report -o t.bin --fail-on reopen,small-writes -- habits small-writes bad
	# shellcheck disable=SC2154
	contains "$stderr" "--fail-on: small-writes"
	run -0 iotrace report --fail-on reopen t.bin
	run -1 iotrace report --fail-on all t.bin
	run -1 iotrace report --fail-on small-writes --fail-on reopen -o r.html t.bin
	run -7 iotrace report --fail-on reopen -- sh -c 'exit 7'
	run -2 iotrace report --fail-on small-write t.bin
	contains "$output" "did you mean 'small-writes'"
}
