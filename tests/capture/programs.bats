#!/usr/bin/env bats
# Real programs, against strace and against the disk.
load ../common
load alike
load strace

TREE=/usr/include/linux/netfilter

bytes() {
	marks t.json "$1" "map(select(.op == \"$2\").bytes) | add"
}

@test "tar: the counts are strace's, and the bytes the disk's" {
	need strace
	counts_equal_strace tar -cf out.tar -C "$TREE" .
	same "$(bytes out.tar write)" "$(stat -c %s place/out.tar)"
	diff <(find "$TREE" -type f -size +0 -printf '%p %s\n' | sort) <(calls t.json "
		map(select(.op == \"read\" and (.path | startswith(\"$TREE\")) and .kind == \"file\"))
		| group_by(.path)[] | \"\(.[0].path) \(map(.bytes) | add)\"" | sort)
}

@test "find: the counts are strace's" {
	need strace
	counts_equal_strace find /usr/include/linux -size +50k
}

@test "sqlite3: the counts are strace's" {
	need strace sqlite3
	counts_equal_strace sqlite3 db 'create table t(a); insert into t values (1), (2); select sum(a) from t'
	same "$(marks t.json db 'map(select(.op == "write") | .offset + .bytes) | max')" "$(stat -c %s place/db)"
}

@test "git clone: the counts are strace's" {
	need strace git
	git init -q origin
	cp "$TREE"/nf_conntrack* origin
	git -C origin add .
	git -C origin -c user.name=test -c user.email=test@localhost commit -qm first
	counts_equal_strace git clone -q ../origin copy
	diff -r -x .git origin place/copy
}

@test "Python and node give their results, and the bytes are the disk's" {
	need node
	same "$(iotrace -f -o t.json python3 -c '
import subprocess
open("out", "w").write("x" * 100000)
print(subprocess.check_output(["wc", "-c", "out"], text=True))')" "100000 out"
	same "$(bytes out write)" 100000
	same "$(UV_USE_IO_URING=0 iotrace -f -o t.json node -e '
const fs = require("fs").promises;
fs.writeFile("out", "x".repeat(70000)).then(() => fs.readFile("out")).then(b => console.log("" + b.length))')" 70000
	same "$(bytes out write) $(bytes out read)" "70000 70000"
}

@test "replay prints what the live run printed, as text and as JSON" {
	iotrace -f -tt -T -yy -o live.txt -o live.json -o t.bin sh -c \
		"tar -cf - -C $TREE ipset | gzip >out; signalled interrupted; lifecycle thread-execs; sleep 0.2 | cat"
	iotrace replay -tt -T -yy t.bin | cmp - live.txt
	iotrace replay -yy --json t.bin | cmp - live.json
	grep -q 'out>' live.txt
}

@test "--no-seccomp gives the same events" {
	for engine in -q --no-seccomp; do
		outcome iotrace -f "$engine" -o "../t$engine.json" tar -cf out.tar -C "$TREE" ipset
		calls "t$engine.json" '.[] | [.name, .fd, (.path // "" | sub("^/proc/[0-9]+"; "") | sub("\\[.*"; "")),
			.errno, .bytes, .offset]' >"events$engine"
	done
	grep -q out.tar events-q
	diff events-q events--no-seccomp
}

@test "calls that are not I/O never stop the program" {
	iotrace --stats -o /dev/null crowd no-io 0 0 2>idle
	iotrace --stats -o /dev/null crowd no-io 10000000 0 2>busy
	[ "$(stops busy)" -le "$(stops idle)" ]
}

@test "calls that are not selected do not stop it" {
	for count in 1 5000; do
		iotrace --no-fast --stats -e trace=fsync -o /dev/null dd if=/dev/zero of=out bs=1 count=$count status=none 2>notes$count
	done
	[ "$(stops notes5000)" -le "$(stops notes1)" ]
}
