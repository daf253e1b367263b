#!/usr/bin/env bats
# Real programs give the same events with the recorder as with stops.
# shellcheck disable=SC2034 # recorder.bash reads OPTIONS and UNDER
load ../common
load recorder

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

@test "-yy finds the peer of a socket that is closed at once" {
	iotrace -yy -e trace=sendto -o text python3 -S -c '
import socket
listener = socket.create_server("socket", family=socket.AF_UNIX)
for _ in range(100):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("socket")
        with listener.accept()[0]:
            client.send(b"x")'
	same "$(grep -c '^sendto([0-9]*<UNIX-STREAM:\[[0-9]*->[0-9]*\]>' text)" 100
}

@test "a recorded call that hangs is shown while it lasts" {
	mkfifo fifo
	exec 5<>fifo
	head -c 500 /dev/zero >&5
	start iotrace -o text dd if=fifo of=out bs=1 count=501 status=none
	wait_until grep -qs 'read(0<.*fifo>, *<unfinished' text
	echo >&5
	wait "$!"
	same "$(grep -c '^write(1' text)" 501
}

@test "where --fast cannot apply, it says so and uses stops" {
	run -0 iotrace --fast --no-seccomp -e write echo hello
	contains "$output" "--fast needs the seccomp filter; using stops instead"
	contains "$output" '"hello\n", 6)'
}

@test "brief processes of one program give the same events, mostly without stops" {
	LC_ALL=C same_both_ways 60 sh -c "echo text >file; for i in $(seq -s ' ' 40); do cat file file file; done"
}

@test "a program that may be run but not read runs unharmed" {
	install -m 111 "$(command -v hot_hazards)" unreadable
	iotrace -f -o trace.bin sh -ec './unreadable sites; ./unreadable sites' >counts
	same "$(uniq counts)" "$(stat -c %s out)"
}

@test "a chroot in a private mount namespace costs no later file its type" {
	unshare -rm true || cannot_run "no private mount namespace"
	mkdir root
	iotrace -f -o trace.json unshare -rm sh -ec 'mount --rbind / root
		for i in 1 2 3; do /usr/sbin/chroot root true; done'
	same "$(calls trace.json 'map(select(.path == "/etc/ld.so.cache" and .name == "close").fstype != null) | unique')" '[true]'
}

@test "the first call after a signal's handler needs no stop" {
	# shellcheck disable=SC2016 # it is for the inner shell
	iotrace --stats -o trace.json sh -c 'exec >out; trap : USR1; i=0
		while [ $((i += 1)) -le 500 ]; do kill -USR1 $$; printf x; done' 2>stats
	wrote out 500
	[ "$(uname -m)" != x86_64 ] || at_least 70
}
