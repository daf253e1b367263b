#!/usr/bin/env bats
load ../common
load ../analyze/report

# on_terminal COLUMNS ROWS COMMAND: what it shows, without colours.
on_terminal() {
	NO_COLOR=1 script -qec "stty cols $1 rows $2; $3" /dev/null </dev/null | tr -d '\r'
}

# kernel_count FILE NAME: the program reads and prints the counts after the kernel has taken them.
kernel_count() {
	echo $(($(sed -n "s/^$2: //p" "$1") + $(stat -c %s "$1")))
}

@test "the totals equal the change in the kernel's rchar and wchar" {
	# The kernel's counts start before the exec, so an idle run gives their level.
	iotrace report -o idle.json -- habits idle good >before
	iotrace report -o report.json -- habits account good >after
	same $(($(field .totals.bytes_read) - $(jq .totals.bytes_read idle.json))) \
		$(($(kernel_count after rchar) - $(kernel_count before rchar)))
	same $(($(field .totals.bytes_written) - $(jq .totals.bytes_written idle.json))) \
		$(($(kernel_count after wchar) - $(kernel_count before wchar)))
	same "$(field .totals.bytes_written)" $((65536 + 333 + 5100 + 12345 + $(stat -c %s after)))
}

@test "a copy counts on both files, and a mapped file is listed as mapped" {
	report -o t.bin -- habits account good
	same "$(row "$PWD/to" '[.writes, .bytes_written, .bytes_read]')" "[1,12345,0]"
	same "$(row "$PWD/from" '[.reads, .bytes_read]')" "[3,$((70636 - 30000 + 5100 + 12345))]"
	same "$(row "$PWD/mapped" '[.mapped, .bytes_mapped, .bytes_read]')" "[true,4096,0]"
	run -0 iotrace report t.bin
	contains "$output" "mapped (mapped)"
}

@test "a live report and that of its saved trace are the same" {
	local command='habits small-writes bad; seq 9 | cat; habits reopen bad'
	iotrace report --by site -o live.txt -o live.json -o t.bin -- sh -c "$command" >/dev/null
	iotrace report --by site -o saved.txt -o saved.json t.bin
	diff live.txt saved.txt
	diff live.json saved.json
	grep -q small-writes live.txt
}

@test "every dimension adds up to the trace's own calls" {
	report --tag job -o t.bin -- sh -c 'habits small-writes bad; habits reread bad'
	iotrace replay -o t.json t.bin
	local by
	for by in process thread call site tag; do
		iotrace report --by $by -o report.json t.bin
		same "$by $(field '[.rows[].calls] | add')" "$by $(calls t.json length)"
	done
	same "$(field '[.rows[].key]')" '["job"]'
	iotrace report --by call -o report.json t.bin
	same "$(row write '[.calls, .size_p50, .sequential]')" "[400,1,1]"
	same "$(row write '.p50 <= .p99 and .p99 <= .max')" true
	iotrace report --by dir -o report.json t.bin
	same "$(row "$PWD" .bytes_written)" 400
	iotrace report --by fstype -o report.json t.bin
	same "$(row "$(findmnt -fno FSTYPE -T .)" .bytes_written)" 400
	iotrace report --by process -o report.json t.bin
	contains "$(field '.rows[] | select(.bytes_written == 400) | .key')" " habits"
}

@test "the stop cost is measured, kept in the trace, and taken out of each call" {
	report --no-fast -o t.bin -- habits small-writes bad
	iotrace replay -o t.json t.bin
	local cost
	cost=$(field .stop_cost)
	[ "$cost" -gt 0 ]
	same "$(field .totals.time)" "$(calls t.json "map([(.dur // 0) - $cost, 0] | max) | add")"
}

@test "waiting and start-up are kept apart from the program's files" {
	echo text >own
	report -o t.bin -- sh -c 'echo | cat - own'
	same "$(row "$PWD/own" .activity)" file
	same "$(row /etc/ld.so.cache .activity)" startup
	same "$(field '[.rows[] | select(.kind == "pipe") | .activity] | unique')" '["wait"]'
	iotrace report --by call -o report.json t.bin
	same "$(field '[.rows[].wait_time] | add')" "$(field .totals.wait.time)"
	[ "$(field .totals.wait.reads)" -ge 2 ]
	run -0 iotrace report t.bin
	contains "$output" CALLS
	lacks "${output#*CALLS}" libc.so # above the table, a slow call may name it
	run -0 iotrace report --by file t.bin
	contains "${output#*Start-up:}" libc.so
}

@test "a runtime's file is the program's own when the command names it" {
	report -- cat /proc/meminfo
	same "$(row /proc/meminfo .activity)" file
	report -- sh -c 'cat /proc/meminfo' /proc/mem
	same "$(row /proc/meminfo .activity)" startup
}

@test "the first screen fits the terminal" {
	need script
	local name
	name=$(printf 'long%.0s' {1..21})
	mkdir "$name"
	# shellcheck disable=SC2016
	report -o t.bin -- sh -c "cd $name; seq 3 | cat;"' for habit in small-writes reopen reread \
		fd-leak failed-lookups random-access repeated-stat; do habits $habit bad; done'
	on_terminal 80 24 'iotrace report t.bin' >screen
	[ "$(wc -l <screen)" -lt 24 ]
	[ "$(wc -L <screen)" -le 80 ]
	grep -q '^1\. ' screen
	grep -q 'CALLS.*FILE' screen
	on_terminal 50 24 'iotrace report --by file t.bin' >screen
	[ "$(wc -L <screen)" -le 50 ]
}

@test "odd file names stay text" {
	local name=$'a\e[31m\n"\xff'
	echo text >"$name"
	report -o r.txt -- cat "$name"
	grep -qF 'a\x1b[31m\n"\xff' r.txt
	run ! grep -q $'\e' r.txt
	contains "$(field '.rows[].key_hex // empty')" 611b5b33316d0a22ff
}

@test "a file name cannot turn the direction of the text" {
	local name=$'a\xe2\x80\xaetxt'
	echo text >"$name"
	report -o r.txt -- cat "$name"
	grep -qF 'a\xe2\x80\xaetxt' r.txt
}

@test "-c counts each call, in the order that -S asks for" {
	iotrace -o t.bin journal
	iotrace replay -o t.json t.bin
	local order
	for order in 'calls length' 'errors map(select(.errno))|length' 'bytes map(.bytes//0)|add' \
		'min-time map(.dur)|min' 'max-time map(.dur)|max' 'avg-time (map(.dur)|add)/length|floor'; do
		same "$(iotrace replay -c -S "${order% *}" t.bin | awk '/^ *[0-9]/ && $NF != "total" { print $NF }')" \
			"$(calls t.json "group_by(.name) | sort_by(-(${order#* })) | .[][0].name")"
	done
	contains "$(iotrace replay -c t.bin | tr -s ' ')" ' 2064 264144 write'
}

@test "filters and --limit apply" {
	report -o t.bin -- habits fd-leak good
	iotrace report -P "$PWD/name7" -o report.json t.bin
	same "$(field '[.totals.calls, [.rows[].key]]')" "[3,[\"$PWD/name7\"]]"
	iotrace report --limit 2 -o report.json t.bin
	same "$(field '[(.rows | length), .row_count > 100]')" "[2,true]"
}

@test "the wall time is that of the stretch that --since and --until leave" {
	report -o t.bin -- sh -c 'sleep 0.3; cat /dev/null'
	local whole
	whole=$(field .totals.wall)
	iotrace report --since 250ms -o report.json t.bin
	[ "$(field .totals.wall)" -le $((whole - 250000000)) ]
	iotrace report --until 250ms -o report.json t.bin
	[ "$(field .totals.wall)" -lt "$whole" ]
}

@test "a symbolic link or FIFO that is only looked at is not waited on" {
	mkfifo fifo
	ln -s fifo link
	report -- stat fifo link
	same "$(row "$PWD/fifo" .activity) $(row "$PWD/link" .activity)" "file file"
}

@test "JSON on stdout is not mixed with the command's output" {
	iotrace report --json -- echo hello >report.json 2>errors
	same "$(field .totals.bytes_written)" 6
	same "$(cat errors)" hello
}

@test "--interval prints summaries while the program is idle" {
	mkfifo gate
	start iotrace report --interval 100ms -o r.txt -- cat gate
	wait_until grep -qs '^\[.* s to .* s\] 0 calls' r.txt
	echo >gate
	wait $!
	grep -q '^Wall time' r.txt
}

@test "a trace that is cut short is reported, with a warning and status 3" {
	report -o t.bin -- habits small-writes bad
	truncate -s -5 t.bin
	run -3 iotrace report -o report.json t.bin
	[ "$(field '.warnings | length')" -gt 0 ]
}

@test "bad usage is refused before anything runs or is overwritten" {
	report -o t.bin -- true
	local arguments
	for arguments in '' '--by colour t.bin' '--format csv t.bin' '--limit 0 t.bin' 'true' \
		'--tag x t.bin' '--interval 0 -- touch ran' '-o a.txt -o ./a.txt -- touch ran'; do
		# shellcheck disable=SC2086
		run -2 iotrace report $arguments
		same "${#lines[@]}" 1
	done
	[ ! -e ran ]
	run -1 iotrace report -o t.bin t.bin
	run -1 iotrace report -o report.json missing.bin
	same "$(field .runs)" 1
	run -1 iotrace report -o /dev/full t.bin
}
