#!/usr/bin/env bats
load ../common
load ../analyze/report

# fails [OPTION...] -- COMMAND...: the command fails, and its saved trace gives the same causes.
fails() {
	iotrace report -o report.json -o t.bin "$@" && return 1
	field .diagnosis
	same "$(iotrace report --json t.bin | jq -c .diagnosis)" "$(jq -c .diagnosis report.json)"
}

# cause ERRNO PATH [WORDS]: of the first cause.
cause() {
	same "$(jq -r '.diagnosis[0] | "\(.errno) \(.path)"' report.json)" "$1 $2"
	contains "$(jq -r '.diagnosis[0].why' report.json)" "${3-}"
}

# Modes bind root only without its capabilities.
fails_unprivileged() {
	if [ "$(id -u)" = 0 ]; then
		fails -- setpriv --bounding-set=-all --inh-caps=-all "$@"
	else
		fails -- "$@"
	fi
}

# Leaves $PORT bound by $SERVER, which listens only if told to.
hold_port() {
	start /usr/bin/python3 -c '
import signal, socket, sys
s = socket.socket()
s.bind(("127.0.0.1", 0))
if sys.argv[1] == "listen": s.listen()
print(s.getsockname()[1], file=open("port", "w"), flush=True)
signal.pause()' "$1"
	SERVER=$!
	wait_until test -s port
	PORT=$(<port)
}

@test "a command that succeeds gets no diagnosis, whatever it missed" {
	iotrace report -o report.json -o report.txt -- sh -c 'cat absent; true'
	same "$(field 'has("diagnosis")')" false
	lacks "$(<report.txt)" Cause
}

@test "a failure that no call explains is not blamed on harmless misses" {
	need git make gcc
	fails -- /usr/bin/python3 -c 'import json; json.loads("x")'
	same "$(field '.diagnosis | length')" 0
	contains "$(iotrace report t.bin)" "no failed call fits"
	fails -- false
	same "$(field '.diagnosis | length')" 0
	fails -- sh -c 'cat absent 2>/dev/null; echo a >a; grep b a; ls a; ls a; exit 3'
	same "$(field '.diagnosis | length')" 0
	echo 'int x = ;' >bad.c
	fails -- make bad.o
	same "$(field '.diagnosis | length')" 0
}

@test "a command that is on no directory of PATH, with the places in order" {
	mkdir one two
	fails -- env PATH="$PWD/one:$PWD/two" /bin/sh -c 'frobnicate --now'
	cause ENOENT frobnicate "2 places"
	same "$(jq -r '.diagnosis[0].places | join(" ")' report.json)" "$PWD/one/frobnicate $PWD/two/frobnicate"
	contains "$(iotrace report t.bin | head -n 2)" "Cause     frobnicate was looked for"
}

@test "a library that the loader never finds, also without the last words" {
	need gcc
	echo 'int f(void) { return 0; }' | gcc -shared -xc - -o libgone.so
	echo 'int f(void); int main(void) { return f(); }' | gcc -xc - -L. -lgone -o app
	fails -- ./app
	cause ENOENT libgone.so "the library"
	contains "$(iotrace report t.bin | tr -s ' \n' '  ')" " /lib, /usr/lib, and "
	lacks "$(iotrace report t.bin | sed '/^Verdict/,$d')" hwcaps
	fails --redact -- ./app
	cause ENOENT libgone.so
}

@test "a program whose loader is missing" {
	need gcc
	echo 'int main(void) {}' | gcc -xc - -Wl,--dynamic-linker=/lib/ld-other.so -o app
	fails -- sh -c ./app
	cause ENOENT "$PWD/app" "loader /lib/ld-other.so"
	[ "$(uname -m)" = x86_64 ] || return 0
	echo 'int main(void) {}' | cc32 -xc - -Wl,--dynamic-linker=/lib/ld-narrow.so -o app
	fails -- sh -c ./app
	cause ENOENT "$PWD/app" "loader /lib/ld-narrow.so"
}

@test "a script whose interpreter is missing, or ends in a carriage return" {
	printf '#!/opt/none/ruby\n' >a
	printf '#!/bin/sh\r\necho\r\n' >b
	printf '#!/usr/bin/env sh\r\necho\r\n' >c
	chmod +x a b c
	fails -- bash -c './a; exit'
	cause ENOENT "$PWD/a" "interpreter /opt/none/ruby"
	fails -- sh -c ./b
	cause ENOENT "$PWD/b" "carriage return"
	fails -- ./c
	cause ENOENT $'sh\r' "carriage return"
}

@test "the command itself lacks its interpreter or loader" {
	need gcc
	mkdir bin
	printf '#!/opt/none/ruby\n' >bin/lost
	printf '#!/bin/sh\r\necho\r\n' >crlf.sh
	printf '#!./app\n' >nested
	echo 'int main(void) {}' | gcc -xc - -Wl,--dynamic-linker=/lib/ld-other.so -o app
	chmod +x bin/lost crlf.sh nested
	run -127 iotrace report -- ./crlf.sh
	contains "$output" "ends in a carriage return"
	run -127 iotrace report -E PATH="/none:$PWD/bin" -- lost
	contains "$output" "interpreter /opt/none/ruby was not found"
	run -127 iotrace report -- ./app
	contains "$output" "its loader /lib/ld-other.so was not found"
	run -127 iotrace report -- ./nested
	contains "$output" "interpreter ./app lacks its own"
}

@test "EACCES names the directory or file that denies it" {
	need setpriv
	mkdir -p a/b sealed
	touch a/b/file secret script
	chmod 600 a
	chmod 200 secret
	chmod 500 sealed
	fails_unprivileged cat a/b/file
	chmod 700 a
	cause EACCES "$PWD/a/b/file" "directory a has mode 0600 and owner $(id -u):$(id -g), so uid $(id -u)"
	fails_unprivileged cat secret
	cause EACCES "$PWD/secret" "file secret has mode 0200"
	fails_unprivileged cp script sealed/copy
	cause EACCES "$PWD/sealed/copy" "directory sealed has mode 0500"
	fails -- sh -c ./script
	cause EACCES "$PWD/script" "may not execute"
}

@test "a dangling link, and a missing directory" {
	ln -s releases/7 current
	fails -- cat current/app.conf
	cause ENOENT "$PWD/current/app.conf" "link leads to releases,"
	fails -- sh -c 'echo x >logs/today/out'
	cause ENOENT "$PWD/logs/today/out" "directory logs does not exist"
}

@test "git: no repository, and a lock that was left behind" {
	need git
	mkdir -p deep/er
	GIT_CEILING_DIRECTORIES=$PWD fails -- git -C deep/er status
	cause ENOENT .git "2 places"
	git init -q repo
	touch repo/.git/index.lock repo/file
	fails -- git -C repo add file
	cause EEXIST "$PWD/repo/.git/index.lock"
}

@test "make: a missing source, header and tool" {
	need make gcc
	printf 'app: main.c\n\tgcc -c main.c\ntool:\n\tno-such-tool x\n' >Makefile
	fails -- make
	cause ENOENT "$PWD/main.c"
	echo '#include "settings.h"' >main.c
	fails -- make
	cause ENOENT settings.h
	fails -- make tool
	cause ENOENT no-such-tool
}

@test "python: a missing file, with its line; a missing program; too many files" {
	printf 'import json\n\nopen("app.json")\n' >app.py
	fails -- /usr/bin/python3 app.py
	cause ENOENT "$PWD/app.json"
	same "$(field '.diagnosis[0].site.line')" 3
	fails -- /usr/bin/python3 -c 'import subprocess; subprocess.run(["no-such-tool"])'
	cause ENOENT no-such-tool
	fails -- prlimit --nofile=20 /usr/bin/python3 -c 'held = [open("app.py") for _ in range(99)]'
	cause EMFILE "$PWD/app.py" "limit of 20 open files"
}

@test "python: a missing module, with the directories of its path and the line of the import" {
	mkdir package extra
	touch package/__init__.py
	printf 'import json, os, sys\nprint(*filter(os.path.isdir, sys.path), flush=True)\nimport absent\n' >app.py
	PYTHONPATH=extra fails -- /usr/bin/python3 app.py
	cause ENOENT absent "the Python module absent was looked for"
	same "$(field '.diagnosis[0].site.line')" 3
	same "$(jq -r '.diagnosis[0].places | map(rtrimstr("/absent")) | join(" ")' report.json)" "$(PYTHONPATH=extra /usr/bin/python3 app.py)"
	fails -- /usr/bin/python3 -c 'import package.part'
	cause ENOENT package.part
	same "$(jq -r '.diagnosis[0].places | join(" ")' report.json)" "$PWD/package/part"
	fails -- /usr/bin/python3 -m absent
	cause ENOENT absent
	printf 'try:\n import absent\nexcept ImportError:\n 1 / 0\n' >app.py
	fails -- /usr/bin/python3 app.py
	same "$(field '.diagnosis | length')" 0
}

@test "a library that the linker, and a class that Java, tell of by another name" {
	need gcc java
	echo 'int main(void) {}' >main.c
	fails -- gcc main.c -labsent
	cause ENOENT libabsent.so "found in none"
	mkdir lib
	fails --no-stacks -- java -cp .:lib org.example.Main
	cause ENOENT Main.class "2 places"
}

@test "node: a missing module" {
	need node
	mkdir node_modules
	fails -- node -e 'require("left-pad-absent")'
	contains "$(field '.diagnosis[0].path')" left-pad-absent
}

@test "a port that is taken names its holder" {
	hold_port listen
	fails -- /usr/bin/python3 -c "import socket; socket.socket().bind(('127.0.0.1', $PORT))"
	cause EADDRINUSE "127.0.0.1:$PORT" "(pid $SERVER)"
}

@test "psql: a refused connection, and a socket that no server has made" {
	need psql
	hold_port bind
	fails -- psql -h 127.0.0.1 -p "$PORT"
	cause ECONNREFUSED "127.0.0.1:$PORT" "nothing listens"
	fails -- psql -h "$PWD" -p "$PORT"
	cause ENOENT "$PWD/.s.PGSQL.$PORT" "no server"
}

@test "a file system that is full, or read-only" {
	mkdir small
	unshare -Urm true || cannot_run "no user namespaces"
	run unshare -Urm sh -c 'mount -t tmpfs -o size=64k none small &&
		iotrace report -o report.json -- dd if=/dev/zero of=small/big bs=4k count=99'
	cause ENOSPC "$PWD/small/big" "file system at $PWD/small had 0 bytes free"
	run unshare -Urm sh -c 'mount -t tmpfs -o ro none small && iotrace report -o report.json -- touch small/new'
	cause EROFS "$PWD/small/new" "mounted read-only"
}

@test "the last words pick the cause among later misses" {
	fails -- sh -c 'test -e wanted.conf; test -e other.conf; echo "this program will not start at all: wanted.conf is missing" >&2; exit 1'
	cause ENOENT "$PWD/wanted.conf"
}

@test "a module that is in no directory is a search, though the last words give its path" {
	need perl
	fails -- perl -Ione -Itwo -e 'use No::Such'
	cause ENOENT Such.pm "found in none"
	same "$(field '.diagnosis | length')" 1
}

@test "what a wrapper missed before its exec is no cause" {
	fails -- bash -c '. ./optional.sh; exec false'
	same "$(field '.diagnosis | length')" 0
}

@test "-s 0 and --redact keep no standard error, and names are replaced in facts" {
	ln -s hidden-target link
	printf 'echo "a long line that goes on and on until it tells the SECRET" >&2; exit 1' >talk.sh
	fails -- sh talk.sh
	contains "$(iotrace report t.bin)" SECRET
	iotrace replay --redact -o copy.bin t.bin
	lacks "$(iotrace report copy.bin)" "last words"
	iotrace replay -s 0 -o copy.bin t.bin
	lacks "$(iotrace report copy.bin)" "last words"
	run iotrace -s 0 -o t.bin sh talk.sh
	lacks "$(iotrace report t.bin)" "last words"
	fails --redact -- sh talk.sh
	lacks "$(iotrace report t.bin)" "last words"
	fails --redact=names -- cat link
	contains "$(field '.diagnosis[0].why')" dangling
	lacks "$(<report.json)" hidden-target
}

@test "compare shows where a good and a bad run part" {
	mkdir good bad
	touch {good,bad}/{first,last} good/second
	(cd good && iotrace -f -o ../good.bin cat first second last)
	(cd bad && ! iotrace -f -o ../bad.bin cat first second last)
	same "$(iotrace compare --json good.bin bad.bin | jq -r '.parting | "\(.works.path) \(.works.errno) \(.fails.path) \(.fails.errno)"')" \
		"$PWD/good/second null $PWD/bad/second ENOENT"
	contains "$(iotrace compare bad.bin good.bin)" "Fails     openat $PWD/bad/second: ENOENT"
	lacks "$(iotrace compare good.bin good.bin)" Fails
}

@test "compare does not blame a miss of both runs for having the name of a later file" {
	need git
	git init -q good
	git init -q bad
	rm bad/.git/HEAD
	touch ~/.gitconfig
	export GIT_CEILING_DIRECTORIES=$PWD
	(cd good && iotrace -f -o ../good.bin git status)
	(cd bad && ! iotrace -f -o ../bad.bin git status)
	same "$(iotrace compare --json good.bin bad.bin | jq -r .parting.fails.path)" "$PWD/bad/.git/HEAD"
}

@test "compare finds a name that only the good run's search path has" {
	mkdir bin
	cp /bin/true bin/tool
	iotrace -f -o good.bin env PATH="/usr/bin:$PWD/bin" tool
	iotrace -f -o bad.bin env PATH=/usr/bin tool || true
	same "$(iotrace compare --json good.bin bad.bin | jq -r '.parting | .works.path, .fails.path')" "$PWD/bin/tool
/usr/bin/tool"
}

@test "an strace log without durations has unknown times, and still a cause" {
	need strace
	run strace -f -o log sh -c 'dd if=/dev/zero of=out bs=1 count=2000 2>/dev/null; cat absent'
	run iotrace report log
	lacks "$output" "0 ns"
	lacks "$output" "<1 us"
	contains "$output" "-T (durations)"
	contains "$output" "absent: No such file"
	same "$(iotrace report --json log | jq -c '[.timed, .totals.p50]')" "[false,null]"
	strace -T -o log true
	contains "$(iotrace report log)" "strace's own overhead"
}
