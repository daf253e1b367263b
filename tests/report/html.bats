#!/usr/bin/env bats
load ../common

# data FILE JQ: applies JQ to the data in a page.
data() {
	sed -n '/id="data"/{n;p}' "$1" | jq -cr "$2"
}

make_hostile_page() {
	local names=('</script><script>alert(1)' '<img src=x onerror=alert(1)>' '<!--<script>' "\"'&amp;"
		$'new\nline' $'bad\xff' 'new\nline' @data 'two  spaces' 'two spaces' $'\xe2\x80\xaetxt'
		$'\xe2\x80\x8btxt')
	mkdir '<'
	for name in "${names[@]}"; do echo text >"$name"; done
	ln -s "$(command -v md5sum)" '<img src=x>'
	iotrace report -o hostile.html -- './<img src=x>' "${names[@]}" >sums
}

# A page with its JSON reports: of the whole run, of one file, and the event of the long wait.
make_stall_page() {
	run -3 iotrace -f -k -o stall.iot -- /usr/bin/python3 -IS "$TESTS/report/html_stall.py"
	iotrace report -o stall.html stall.iot
	for by in file dir fstype site call process thread program peer; do
		iotrace report --json --by $by stall.iot >stall-$by.json
	done
	for by in call site; do
		iotrace report --json --by $by -P "$PWD/app.conf" stall.iot >conf-$by.json
	done
	iotrace replay --json -e trace=flock stall.iot | jq -s 'max_by(.dur // 0)' >stall-wait.json
}

# A page with its JSON report, of a reader whose writer is the test's own shell.
make_hang_page() {
	mkfifo silent
	exec 8<>silent
	start head -c 1 silent
	local reader=$!
	wait_until grep -q pipe "/proc/$reader/wchan"
	iotrace report --duration 0.5s -o hang.html -o hang.json -p "$reader"
	echo >&8
	exec 8>&-
}

# One browser serves many checks, since starting it costs more than the checks.
@test "the page works in a browser, by keyboard, with any names, and without a network" {
	need chromium node
	iotrace report -P "$PWD" -o journal.html -- journal
	make_hostile_page
	made_up_trace features.iot alpha features
	made_up_trace absurd.iot '' absurd
	for name in features absurd; do iotrace report -o $name.html $name.iot; done
	iotrace report -e trace=mkdir -o empty.html features.iot
	node "$TESTS/report/html_page.mjs"
}

@test "a selection drives the page, with the figures of the JSON report" {
	need chromium node
	make_stall_page
	make_hang_page
	run -1 iotrace report -o failure.html -o failure.json -- cat absent.conf
	made_up_trace many.iot alpha many 80000 20000 70000
	iotrace report -o many.html many.iot
	iotrace report --json many.iot >many.json
	[ "$(stat -c %s many.html)" -lt 5000000 ]
	node "$TESTS/report/html_selection.mjs"
}

@test "the main path works in Firefox" {
	need firefox-esr node
	make_stall_page
	node "$TESTS/report/html_firefox.mjs"
}

@test "the page forbids itself the network" {
	iotrace report -o t.html -- journal
	grep -q "http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';" t.html
	run ! grep -E '(src|href)="[^#]|url\(|@import' t.html
}

@test "throughput adds up to the bytes and calls of the program" {
	iotrace report -o t.html -- journal
	same "$(data t.html '.throughput.fileWritten | add | round')" "$(cat journal.log table.dat | wc -c)"
	same "$(data t.html '.throughput | (.succeeded + .failed) | add')" "$(data t.html '.totals[2]')"
}

@test "the page agrees with the report on what is a file, and on the median size" {
	iotrace report -o t.html -- /usr/bin/python3 -ISc 'import os
os.eventfd_write(os.eventfd(0), 1)
fd = os.open("data", os.O_CREAT | os.O_WRONLY)
for size in 1, 4096, 4096, 9000: os.write(fd, bytes(size))'
	same "$(data t.html '.throughput | [.fileWritten, .streamWritten] | map(add | round)')" '[17193,8]'
	same "$(data t.html ".tables[0].rows[] | select(.[0] == \"$PWD/data\") | .[11][0]")" 4096
}

@test "a long transfer is spread over the time that it took" {
	made_up_trace t.iot alpha features
	iotrace report -o t.html t.iot
	# Three reads of 4,096 bytes in 5 ms each overlap.
	same "$(data t.html '.throughput | (.fileRead | max) / .step * 5e6 | round')" 12288
}

@test "a copy is plotted on both of its files" {
	head -c 100000 /dev/zero >from
	iotrace report -o t.html -- /usr/bin/python3 -ISc 'import os
os.sendfile(os.open("to", os.O_CREAT | os.O_WRONLY), os.open("from", os.O_RDONLY), 500, 1000)'
	same "$(data t.html ".offsets.files | map(select(.path | startswith(\"$PWD\"))) | sort_by(.path) | map(.samples[][1:])")" \
		'[[500,1000,0],[0,1000,1]]'
}

@test "a page is replaced only by a new page" {
	echo old >t.html
	run -127 iotrace report -o t.html -- ./missing
	contains "$output" missing
	run ! iotrace report -A -o t.html -- journal
	contains "$output" 'leave out -A'
	same "$(cat t.html)" old
}
