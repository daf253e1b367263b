#!/usr/bin/env bats
# --fast -p on more runtimes, and a thousand times. IOTRACE_TEST_SEED and _ATTACHES vary the latter.
# shellcheck disable=SC2034 # detached.bash reads OPTIONS
load ../common
load ../capture/detached

SEED=${IOTRACE_TEST_SEED:-1}
ATTACHES=${IOTRACE_TEST_ATTACHES:-1000}

setup_file() {
	work=$BATS_FILE_TMPDIR
	# shellcheck source=scripts/packages.bash
	source "$SOURCE_DIR/scripts/packages.bash"
	write_apt_config amd64
	use_release trixie
	private_apt apt-get update
	unpack "$work/debian13" libc6 musl
}

# Runs a command with Debian 13's glibc and musl in place of the machine's.
# shellcheck disable=SC2016 # the inner shell expands them
ON_DEBIAN_13=(unshare --map-root-user --mount sh -ec '
	libraries=/usr/lib/x86_64-linux-gnu
	mount --bind "$0/usr/lib/x86_64-linux-musl/libc.so" /usr/lib/x86_64-linux-musl/libc.so
	mount -t overlay -o "lowerdir=$0$libraries:$libraries" overlay $libraries
	exec "$@"' "$BATS_FILE_TMPDIR/debian13")

# same_when_served COMMAND...: it says "up", and after a line of input works on ./file and ends.
same_when_served() {
	same_with_this_libc "$@"
	same_with_this_libc "${ON_DEBIAN_13[@]}" "$@"
}

same_with_this_libc() {
	local way
	for way in no-fast fast; do
		rm -f file
		converse "$@"
		await_line up
		attach "--$way" --stats "${OPTIONS[@]}" -o "$way.json" -p "$PROGRAM"
		[ "$way" = no-fast ] || wait_until is_settled
		tell
		wait "$PROGRAM"
		wait "$TRACER"
		mv said "$way.output"
	done
	cat notes
	cmp no-fast.output fast.output
	python3 "$TESTS/capture/same_events.py" no-fast.json fast.json "$PWD/file"
	cp notes stats
	at_least 95
}

@test "the other C library is glibc 2.41" {
	same "$("${ON_DEBIAN_13[@]}" getconf GNU_LIBC_VERSION)" "glibc 2.41"
}

@test "C programs give the same events, static and with musl too" {
	need musl-gcc
	cat >main.c <<-'END'
		#include <stdio.h>
		int main(void) {
			puts("up"), fflush(stdout), getchar();
			for (int i = 0; i < 3000; i++) {
				FILE *file = fopen("file", "a+");
				fprintf(file, "%d\n", i), rewind(file), fgetc(file), fclose(file);
			}
		}
	END
	for compiler in cc "cc -static" musl-gcc "musl-gcc -static"; do
		$compiler -O2 -o program main.c
		same_when_served ./program
	done
}

@test "a Go program gives the same events" {
	need go
	cat >main.go <<-'END'
		package main
		import ("fmt"; "os"; "runtime")
		func main() {
			fmt.Println("up")
			fmt.Scanln()
			for i := 0; i < 5000; i++ {
				done := make(chan error)
				go func() { done <- os.WriteFile("file", make([]byte, i), 0600) }()
				if <-done != nil { os.Exit(1) }
				if data, _ := os.ReadFile("file"); len(data) != i { os.Exit(1) }
				if i%500 == 0 { runtime.GC() }
			}
		}
	END
	GOCACHE=$PWD/cache CGO_ENABLED=0 go build -o program main.go
	OPTIONS=(-e 'trace=%read,%write,%open,%close,%stat')
	same_when_served ./program
}

@test "a Rust program gives the same events, with their stacks" {
	need rustc
	cat >main.rs <<-'END'
		fn main() {
			println!("up");
			std::io::stdin().read_line(&mut String::new()).unwrap();
			for i in 0..3000 {
				std::fs::write("file", i.to_string()).unwrap();
				assert_eq!(std::fs::read_to_string("file").unwrap(), i.to_string());
			}
		}
	END
	rustc -O -o program main.rs
	OPTIONS=(-k)
	same_when_served ./program
}

@test "a JVM gives the same events" {
	need java javac
	cat >Main.java <<-'END'
		import java.nio.file.*;
		class Main {
			public static void main(String[] arguments) throws Exception {
				System.out.println("up");
				System.in.read();
				for (int i = 0; i < 5000; i++)
					System.out.println(Files.readString(Files.writeString(Path.of("file"), "n" + i)));
			}
		}
	END
	javac Main.java
	same_when_served java -XX:-UsePerfData -XX:-UseContainerSupport -XX:TieredStopAtLevel=1 Main
}

@test "node gives the same events" {
	need node
	# Its helper threads would open files at moments of their own, and so change the fds.
	same_when_served node --single-threaded -e 'console.log("up"); fs.readSync(0, Buffer.alloc(1))
		for (let i = 0; i < 3000; i++) {
			fs.appendFileSync("file", "line " + i); console.log(fs.readFileSync("file").length) }'
}

@test "Python gives the same events, with its frames" {
	OPTIONS=(-k)
	same_when_served python3 -I -S -u -c '
print("up")
input()
for i in range(3000):
    with open("file", "a+") as file:
        print(i, file=file)
        print(file.tell())'
}

attach_often() {
	unset IOTRACE_PATIENCE
	KILL_STRIDE=${STRIDE:-3} KILLER_LIBRARY=$KILLER_LIBRARY python3 -I "$TESTS/capture/attach_often.py" "$SEED" "$ATTACHES" "$@" >&3
}

@test "a threaded, forking program under signals outlives a thousand attaches" {
	attach_often served restless
}

@test "it outlives a kill at each ptrace request in turn" {
	ALL_REQUESTS=1 STRIDE=1 ATTACHES=10000 attach_often served restless
}

@test "PostgreSQL under pgbench outlives a thousand attaches, and its books balance" {
	PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
	need initdb pgbench
	export PGHOST=$PWD PGDATABASE=postgres
	initdb -N -A trust data >/dev/null
	start postgres -D data -k "$PWD" -c listen_addresses= 2>server.log
	server=$!
	wait_until pg_isready -q
	pgbench -q -i
	# shellcheck disable=SC2016 # the inner shell expands it
	start sh -c 'until [ -e over ]; do pgbench -n -c 3 -R 200 -T 5 || exit; done' >pgbench.log
	client=$!
	attach_often --pid "$server"
	touch over
	wait "$client"
	processed=$(awk '/actually processed/ { sum += $NF } END { print sum }' pgbench.log)
	same "$(psql -XAtc 'select count(*), sum(delta) = (select sum(abalance) from pgbench_accounts)
		from pgbench_history')" "$processed|t"
	kill -TERM "$server"
	wait "$server"
	run ! grep -E 'ERROR|PANIC|WARNING|terminated' server.log
}
