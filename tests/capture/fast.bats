#!/usr/bin/env bats
load ../common

setup() {
	common_setup
	[ "$(uname -m)" = x86_64 ] || skip "--fast needs x86_64"
	unset IOTRACE_FAST
	OPTIONS=()
	UNDER=
}

# at_least PERCENT: that share of the calls ran without a stop, by the --stats in ./stats.
at_least() {
	local share
	share=$(sed -n 's/.* calls (\([0-9]*\)\..*without a stop/\1/p' stats)
	[ "$share" -ge "$1" ] || same "$share%" "at least $1% without a stop"
}

# same_both_ways PERCENT COMMAND...: runs it in a fresh ./run, by stops and with --fast.
same_both_ways() {
	local share=$1 way
	shift
	for way in stats fast; do
		rm -rf run && mkdir run
		(cd run && iotrace -f --stats "--$way" "${OPTIONS[@]}" -o "../$way.json" "$@" >output 2>../stats)
		mv run/output "$way.output"
	done
	cmp stats.output fast.output
	python3 "$TESTS/capture/same_events.py" stats.json fast.json "$UNDER"
	at_least "$share"
}

# survives SCENARIO [STATUS]: every write to "out" is there once, at its true offset.
survives() {
	local ended=0
	iotrace --fast --stats "${OPTIONS[@]}" -o trace.json hot_hazards "$1" >count 2>stats || ended=$?
	same "$ended" "${2:-0}"
	same "$(stat -c %s out)" "$(cat count)"
	same "$(calls trace.json 'map(select(.op == "write" and .ret == 1 and (.path | endswith("/out"))))
		| [length, (map(.offset) | to_entries | all(.value == null or .key == .value))]')" "[$(cat count),true]"
}

@test "every kind of recorded call gives the event that stops give" {
	same_both_ways 70 hot_calls
}

@test "a file that is renamed or unlinked while open shows it from that call on" {
	iotrace --fast -o text hot_calls >/dev/null
	same "$(grep -c 'dir/renamed>, "after the rename"' text)" 60
	same "$(grep -c 'dir/renamed>(deleted), "after the unlink"' text)" 60
}

@test "stacks taken without a stop are those taken at stops" {
	OPTIONS=(-k)
	same_both_ways 70 hot_calls
	same "$(calls fast.json 'map(select(.name == "flock").site.func) | unique')" '["locks"]'
}

@test "filters and string limits give the same events" {
	OPTIONS=(-e 'trace=read,writev,openat' -s 4096)
	same_both_ways 60 hot_calls
	OPTIONS=(-s 0)
	same_both_ways 70 hot_calls
}

@test "tar, find, sqlite3 and Python give the same events" {
	need sqlite3
	same_both_ways 90 tar -cf archive -C /usr/include linux
	same_both_ways 50 find /usr/include/linux -size +9k
	same_both_ways 60 python3 -I -B -c 'import argparse, json, logging'
	OPTIONS=(-s 0) UNDER=$PWD/run
	same_both_ways 80 sqlite3 db 'pragma synchronous = off' 'create table t(n)' \
		"$(printf 'insert into t values(%d);' {1..100})"
}

@test "static and AddressSanitizer builds give the same events" {
	cc -D_GNU_SOURCE -O2 -static -o static "$TESTS/programs/hot_calls.c"
	cc -D_GNU_SOURCE -O2 -fsanitize=address -o sanitized "$TESTS/programs/hot_calls.c"
	same_both_ways 70 ../static
	UNDER=$PWD/run OPTIONS=(-E ASAN_OPTIONS=detect_leaks=0)
	same_both_ways 60 ../sanitized
}

@test "a Go program gives the same events" {
	need go
	cat >main.go <<-'END'
		package main
		import "os"
		func main() {
			for i := 0; i < 500; i++ {
				done := make(chan error)
				go func() { done <- os.WriteFile("file", make([]byte, i), 0600) }()
				if <-done != nil { os.Exit(1) }
				if data, _ := os.ReadFile("file"); len(data) != i { os.Exit(1) }
			}
		}
	END
	GOCACHE=$PWD/cache CGO_ENABLED=0 go build -o program main.go
	OPTIONS=(-e 'trace=%read,%write,%open,%close,%stat') UNDER=$PWD/run
	same_both_ways 70 ../program
}

@test "node gives the same events" {
	need node
	UNDER=$PWD/run/file
	same_both_ways 60 node -e 'for (let i = 0; i < 500; i++) {
		fs.appendFileSync("file", "line " + i); console.log(fs.readFileSync("file").length) }'
}

@test "a JVM gives the same events" {
	need java
	cat >Main.java <<-'END'
		import java.nio.file.*;
		class Main {
			public static void main(String[] arguments) throws Exception {
				for (int i = 0; i < 1000; i++)
					System.out.println(Files.readString(Files.writeString(Path.of("file"), "n" + i)));
			}
		}
	END
	UNDER=$PWD/run/file
	same_both_ways 60 java -XX:-UsePerfData -XX:-UseContainerSupport -XX:TieredStopAtLevel=1 ../Main.java
}

@test "signals in the middle of calls lose nothing and see only the program's code" {
	survives storm
	same "$(calls trace.json 'map(select(has("ret") | not).name)')" '[]'
	same "$(calls trace.json 'map(select(.name == "close" and .path == null)) | length')" 0
}

@test "a handler interrupts a blocked recorded call with EINTR" {
	survives interrupted
	same "$(calls trace.json 'map(select(.errno == "EINTR") | [.name, .kind])')" '[["read","pipe"]]'
}

@test "cancellation unwinds from a blocked recorded call" {
	survives cancelled
	at_least 50
}

@test "SIGKILL loses no call, and shows the one that was blocked" {
	survives killed 137
	same "$(calls trace.json 'map(select(has("ret") | not) | [.name, .kind])')" '[["read","pipe"]]'
}

@test "threads that take turns are ordered rightly" {
	survives turns
	at_least 90
	same "$(calls trace.json 'map(select(.op == "write" and (.path | endswith("/out")) and .offset == null)) | length')" 0
}

@test "each form of site is patched, wherever branches enter it" {
	survives sites
	# Of the 7 ways in, 3 end at a system call instruction that is left as it is.
	at_least 60
}

@test "the end of another instruction is not taken for a mov" {
	survives lookalike
}

@test "code that replaces patched code is left alone" {
	survives replaced
}

@test "sites keep stopping where no stubs can be mapped" {
	IOTRACE_FAST=eager survives no-room
}

@test "a wild pointer gives EFAULT, whatever stop comes before the recorder's fault" {
	survives wild
	same "$(calls trace.json 'map(select(.errno == "EFAULT")) | length')" 5000
}

@test "a call keeps its path when its fd is reopened under another name of the same inode" {
	survives relinked
	same "$(calls trace.json 'map(select(.op == "write" and .ret == 3).path) | first')" "$PWD/first"
}

@test "-yy finds the peer of a socket that is closed at once" {
	iotrace --fast -yy -e trace=sendto -o text python3 -S -c '
import socket
listener = socket.create_server("socket", family=socket.AF_UNIX)
for _ in range(100):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("socket")
        with listener.accept()[0]:
            client.send(b"x")'
	same "$(grep -c '^sendto([0-9]*<UNIX-STREAM:\[[0-9]*->[0-9]*\]>' text)" 100
}

@test "a child forked while sites get hot runs unharmed" {
	OPTIONS=(-f)
	IOTRACE_FAST=eager survives forking
}

@test "a program that makes its code writable finds it unpatched" {
	survives rewritten
}

@test "a program's own filter never sees the recorder's calls" {
	survives filtered
}

@test "a buffer that the program overwrites gives a gap, and tracing goes on" {
	iotrace --fast -o trace.json hot_hazards scribbled >count
	same "$(stat -c %s out)" "$(cat count)"
	same "$(jq -cs 'map(select(.type == "gap")) | length' trace.json)" 1
	same "$(calls trace.json 'map(select(.op == "write")) | last.path')" "$PWD/count"
	same "$(calls trace.json 'map(select(.op == "write" and .ret == 5) | [.path, .offset])[0]')" "[\"$PWD/second\",0]"
}

@test "a recorded call that hangs is shown while it lasts" {
	mkfifo fifo
	exec 5<>fifo
	head -c 500 /dev/zero >&5
	start iotrace --fast -o text dd if=fifo of=out bs=1 count=501 status=none
	wait_until grep -qs 'read(0<.*fifo>, *<unfinished' text
	echo >&5
	wait "$!"
	same "$(grep -c '^write(1' text)" 501
}

@test "the program gains no fd, and no shared memory outlives it" {
	cat >script <<-'END'
		for n in $(seq 300); do echo >out; done
		ls /proc/$$/fd
		awk '/SYSV/ { print $5 }' /proc/$$/maps >id
	END
	same "$(bash script)" "$(iotrace --fast -o /dev/null bash script)"
	[ -s id ]
	same "$(awk -v id="$(cat id)" '$2 == id' /proc/sysvipc/shm)" ""
}

@test "where --fast cannot apply, it says so and uses stops" {
	run -0 iotrace --fast --no-seccomp -e write echo hello
	contains "$output" "--fast needs the seccomp filter; using stops instead"
	contains "$output" '"hello\n", 6)'
	start sleep 100
	run -0 iotrace --fast -p "$!" --duration 1ms
	contains "$output" "--fast works only on a command that iotrace starts"
}
