#!/usr/bin/env bats
load ../common
load ../analyze/report

# phases_report ARGUMENT...: the report in report.json, and the program's own account in own.json.
phases_report() {
	head -c 16M /dev/urandom >data
	sync data
	iotrace report -o report.json -o t.bin -- phases "$@" >own.json
	cat own.json
	field '.verdict, .account'
}

# The parts add up, and each is within a tenth of the wall time of the program's own figure.
# The program cannot tell what tracing took from each phase, and does not time its start and end.
# Nor can it tell whether it queued for a CPU in a call or between two, which counts as computing.
agrees() {
	jq -e --slurpfile own own.json '.totals.wall as $wall | .account as $parts | $own[0] as $own |
		["cpu", "file", "peer", "lock", "idle"] as $names |
		($wall - ([$own[$names[]]] | add)) as $untimed |
		([$parts[]] | add) == $wall and all($names[];
			$parts[.] - $own[.] < $wall / 10 + $untimed + if . == "cpu" then $own.queued else 0 end and
			$own[.] - $parts[.] < $wall / 10 + $parts.tracing + if . == "file" then $own.queued else 0 end)' report.json
}

need_storage() {
	[ "$(jq .disk_read own.json)" -gt 0 ] || cannot_run "the test's directory is not on a disk"
}

@test "computing, sleeping and a lock are told apart" {
	phases_report compute sleep lock timeout
	agrees
}

@test "a wait in read, poll, select or epoll goes to the peer that ended it" {
	for phase in read poll select epoll between; do
		phases_report "$phase"
		agrees
		peer=127.0.0.1:$(jq .port own.json)
		contains "$(field .verdict)" "$peer"
		iotrace report --by peer -o report.json t.bin
		same "$(row "$peer" '[.replies, .reply_max >= 390e6] | .[0] >= 1 and .[1]')" true
	done
}

@test "an idle pool does not drown the thread that works or waits" {
	phases_report threads compute warm epoll lock sleep
	agrees
}

@test "a thread that waits has no share while another computes" {
	phases_report overlap compute poll epoll
	jq '.peer -= .cpu' own.json >rest.json
	mv rest.json own.json
	agrees
}

@test "cold reads come from storage, as the kernel counts them" {
	phases_report cold compute
	need_storage
	agrees
	own=$(jq .disk_read own.json)
	same "$(field ".totals.disk_read / $own | . > 0.98 and . < 1.02")" true
	same "$(row "$PWD/data" ".disk_read / $own | . > 0.7 and . < 1.02")" true
}

@test "warm reads are file I/O that fetches nothing" {
	phases_report warm sleep
	agrees
	same "$(row "$PWD/data" '.disk_read < .bytes_read / 10')" true
}

@test "major faults on a mapping are file I/O" {
	phases_report mapped sleep
	need_storage
	agrees
	same "$(field ".totals.major_faults - $(jq .major_faults own.json) | fabs < 50")" true
}

@test "a saved trace and its copy give the run's account, and no line shows the polls" {
	phases_report poll compute
	iotrace replay -o copy.bin t.bin
	iotrace report -o saved.json copy.bin
	diff report.json saved.json
	iotrace -f -o lines.json -o t.bin phases poll
	iotrace replay -o replayed.json t.bin
	diff lines.json replayed.json
	same "$(grep -cE ':"(p?poll|account)"' lines.json)" 0
}

@test "an old trace and a filtered one show what they lack as unknown" {
	iotrace report -o report.json "$TESTS/store/version-1.bin" || [ $? = 3 ]
	same "$(field '[.account.cpu, .account.idle, .account.unknown > 0, .totals.disk_read]')" \
		"[0,0,true,null]"
	report -e trace=openat -- phases poll
	same "$(field '[.account.idle, .account.unknown > 300e6]')" "[0,true]"
}

@test "a call that never returns counts until the end" {
	mkfifo pipe
	exec 5<>pipe
	iotrace report -o report.json -o t.bin -- timeout -s KILL --foreground 1 cat <&5 || true
	same "$(field '.account.peer > .totals.wall / 2 and .totals.wait.time > .totals.wall / 2')" true
	same "$(iotrace replay -c t.bin | awk '$NF == "read" { print ($2 > 0.5) }')" 1
}

@test "a pipeline's slow stage is named, and pipes by their ends" {
	report --by peer -- sh -c 'head -c 1000000 /dev/zero | { phases compute compute; cat; } >/dev/null'
	same "$(field 'any(.rows[]; .key == "pipe from head to cat")')" true
	contains "$(field .bottleneck)" "cat (pid"
}

@test "a pipe's end is named though it never uses the pipe" {
	report --by peer -- sh -c 'phases sleep sleep sleep 3>&1 >/dev/null | cat'
	same "$(field 'any(.rows[]; .key == "pipe from phases to cat")')" true
	report --by peer -- sh -c 'head -c 1000000 /dev/zero | phases sleep sleep sleep'
	same "$(field 'any(.rows[]; .key == "pipe from head to phases")')" true
}

@test "a request that times out is not called no I/O problem" {
	need perl
	# The kernel takes the connection and the request, and nobody reads them.
	# shellcheck disable=SC2016
	report -- perl -MSocket -e 'socket $_, PF_INET, SOCK_STREAM, 0 or die for *L, *C;
		bind L, pack_sockaddr_in 0, INADDR_LOOPBACK and listen L, 1 or die;
		connect C, getsockname L and syswrite C, "?" or die;
		vec($set, fileno C, 1) = 1;
		select $set, undef, undef, 1 + 2 * (time - $^T)'
	[[ $(field .verdict) =~ \;\ no\ reply\ in\ .*\ from\ 127\.0\.0\.1: ]]
	# shellcheck disable=SC2016
	report -- perl -MSocket -e 'socketpair A, B, AF_UNIX, SOCK_STREAM, 0 and syswrite A, "!" or die;
		select undef, undef, undef, 1'
	same "$(field '.verdict | contains("no reply")')" false
}

@test "a long step keeps its subcommand, and names each file once" {
	need perl
	run -0 iotrace report -- sh -c 'for i in 1 2 3 4; do /bin/true; done
		perl "-esleep 1" pack-objects --a-rather-long-option src/a.c -base a.c -ext .c; :'
	grep -E ' perl pack-objects a\.c$' <<<"$output"
}

@test "the tree has arguments, lifetimes, CPU times, statuses and titles" {
	need perl
	# shellcheck disable=SC2016
	run -3 iotrace report -o report.json -o t.bin -- \
		sh -c 'phases compute; phases sleep; perl -e "\$0 = q(db: writer)"; exit 3'
	same "$(field '[.status, .tree[1].argv, .tree[1].status, .tree[3].title]')" \
		'[{"exit":3},["phases","compute"],{"exit":0},"db: writer"]'
	same "$(field '.tree | .[1].parent == .[0].pid and .[2].dur > 400e6 and .[1].cpu > 3 * .[2].cpu')" true
	run -0 iotrace report --processes t.bin
	contains "$output" "exit status 3"
	contains "$output" "  phases sleep"
	iotrace report --by program -o report.json t.bin
	same "$(row "$PROGRAMS/phases" .processes)" 2
}

@test "many files of one directory are one row, and failures are counted by errno" {
	mkdir img
	for i in {1..300}; do echo x >"img/$i.bin"; done
	run -1 iotrace report -o t.bin -- cat img/*.bin img/1.bin/a img/1.bin/b
	[[ $output =~ img/\*\.bin\ \((29.|300)\ files\) ]]
	contains "$output" "2 ENOTDIR"
	iotrace report -o report.json t.bin
	same "$(field .totals.errnos.ENOTDIR)" 2
}
