#!/usr/bin/env bats
load execute

# record_python: traces the program on standard input, which has os imported.
record_python() {
	{ echo 'import os' && cat; } >program.py
	record /usr/bin/python3 -I -S ../program.py
}

@test "a file that was read is built with real blocks, and one that was only seen without" {
	head -c 1000000 /dev/urandom | tee app/seen >app/read
	record sh -c 'head -c 10 read; stat seen'
	execute
	same_tree
	[ "$(stat -c %b "$COPY/read")" -ge 1953 ]
	same "$(stat -c %b "$COPY/seen")" 0
	[ "$(gzip <"$COPY/read" | wc -c)" -gt 990000 ]
}

@test "flags, sizes and offsets are the recorded ones" {
	record_python <<-'END'
		import mmap
		block = mmap.mmap(-1, 8192)
		fd = os.open("direct", os.O_RDWR | os.O_CREAT | os.O_DIRECT | os.O_DSYNC)
		os.posix_fallocate(fd, 0, 65536)
		os.pwrite(fd, block, 4096)
		os.lseek(fd, 16384, os.SEEK_SET)
		os.writev(fd, [block])
		os.preadv(fd, [block], 61440)
		os.fdatasync(fd)
		os.ftruncate(fd, 20000)
		os.fsync(fd)
	END
	trace_execution --cold
	local shape='map(select(.path // "" | endswith("/direct")) | select(.op != "close")
		| [.op, .offset, .bytes, (select(.op != "open") | .name)])'
	same "$(calls again.json "$shape")" "$(calls trace.json "$shape")"
	contains "$(grep '"open".*/direct' again.json)" 'O_DSYNC|O_DIRECT'
}

@test "failures that the tree explains happen again" {
	mkdir app/full && touch app/file app/full/entry && ln -s file app/link
	record_python <<-'END'
		os.listdir("full")
		for call in (lambda: os.stat("absent/deeper"), lambda: os.mkdir("file"),
		             lambda: os.rmdir("full"), lambda: os.unlink("full"), lambda: os.rmdir("file"),
		             lambda: os.open("link", os.O_NOFOLLOW), lambda: os.readlink("file")):
		    try:
		        call()
		    except OSError:
		        pass
	END
	trace_execution
	same "$(calls again.json 'map(select(.path // "" | test("/app/")) | .errno // empty)')" \
		'["ENOENT","EEXIST","ENOTEMPTY","EISDIR","ENOTDIR","ELOOP","EINVAL"]'
}

@test "a link that the trace shows only late leads to the same file" {
	mkdir app/real && echo old >app/real/old && ln -s real app/link && ln -s link app/chain
	record_python <<-'END'
		os.stat("link/old")
		os.mkdir("link/made")
		open("link/made/new", "w").write("12345")
		assert open("real/made/new").read() == "12345"
		os.lstat("chain")
		os.stat("chain/old")
		os.readlink("chain")
		os.unlink("chain/old")
		assert not os.path.exists("real/old")
	END
	execute
	diff <(tree app/real) <(tree "$COPY/real")
	same "$(realpath "$COPY/chain")" "$PWD/$COPY/real"
}

@test "open files outlive their names, and directories move under their fds" {
	record_python <<-'END'
		os.makedirs("a/b")
		directory = os.open("a/b", os.O_RDONLY)
		gone = os.open("a/gone", os.O_RDWR | os.O_CREAT)
		os.unlink("a/gone")
		os.rename("a", "z")
		os.write(gone, b"data")
		os.pread(gone, 10, 1)
		unnamed = os.open(".", os.O_TMPFILE | os.O_WRONLY, dir_fd=directory)
		os.write(unnamed, b"seven..")
		os.link(f"/proc/self/fd/{unnamed}", "named", dst_dir_fd=directory)
		os.setxattr("z/b/named", "user.note", b"abc")
		os.getxattr("z/b/named", "user.note")
	END
	execute
	same_tree
}

@test "inherited files, and those of a filtered trace, are opened at their offsets" {
	seq 1000 >app/in
	(cd app && { read -r _ && iotrace -e trace=read,write -o ../trace.bin dd bs=100 status=none; } <in >out)
	execute
	same_tree
}

@test "threads that take turns on a file keep their order" {
	record_python <<-'END'
		import threading
		turns = [threading.Semaphore(1), threading.Semaphore(0)]
		def play(me):
		    for i in range(me + 1, 101, 2):
		        turns[me].acquire()
		        fd = os.open("shared", os.O_WRONLY | os.O_CREAT)
		        os.pwrite(fd, b"x" * i, 0)
		        os.close(fd)
		        turns[1 - me].release()
		other = threading.Thread(target=play, args=(1,))
		other.start()
		play(0)
	END
	trace_execution
	same "$(calls again.json 'map(select(.name == "pwrite64"))
		| [map(.bytes) == [range(1; 101)], (map(.tid) | unique | length)]')" '[true,2]'
}

@test "processes that follow one another share a thread" {
	# shellcheck disable=SC2016
	record sh -c 'for i in $(seq 100); do (echo "$i" >>log); done'
	trace_execution
	same_tree
	[ "$(jq .plan.threads result.json)" -gt 100 ]
	[ "$(calls again.json 'map(.tid) | unique | length')" -le 3 ]
}

@test "a run is no faster than its --speed" {
	record sh -c 'echo >a; sleep 0.3; echo >b'
	execute --speed original
	[ "$(jq .replay.time result.json)" -ge 300000000 ]
	execute --force --speed 0.5
	[ "$(jq .replay.time result.json)" -ge 600000000 ]
	for speed in 0 -1 fast nan ''; do
		run -2 iotrace replay --execute other --speed="$speed" trace.bin
		contains "$output" "--speed takes"
	done
}

@test "skipped calls are counted by reason" {
	record_python <<-'END'
		import socket
		a, b = socket.socketpair()
		for _ in range(5):
		    a.send(b"x")
		os.read(os.open("/dev/zero", 0), 1)
		os.read(os.open("/proc/self/stat", 0), 1)
		os.write(os.pipe()[1], b"x")
		os.write(os.openpty()[1], b"x")
	END
	execute
	jq -e '.skipped_by_reason | .sockets >= 6 and .devices >= 2 and .proc >= 2 and .pipes >= 1
		and .terminals >= 1' result.json
	same "$(jq '.run + .skipped' result.json)" "$(iotrace replay --json trace.bin | calls - length)"
	[ ! -e again/proc ]
	[ ! -e again/dev/zero ]
}

@test "a different result is shown, and gives status 1" {
	record dd if=/dev/zero of=$'big\e[m' bs=8M count=2 status=none
	run -1 prlimit --fsize=$((12 << 20)) iotrace replay --execute again trace.bin
	contains "$output" "1 diverged"
	contains "$output" "write $APP/big\\x1b[m: 4194304 bytes, recorded 8388608 bytes"
}

@test "a dry run shows the space needed and makes nothing" {
	head -c 3000000 /dev/zero >app/in
	record dd if=in of=out bs=1M status=none
	run -0 iotrace replay --execute again --dry-run -P "$APP" trace.bin
	contains "$output" "2.9 MiB  $APP/in"
	[[ $output =~ "Space needed: 5."[789]" MiB" ]]
	[ ! -e again ]
}

@test "a run that would not fit is refused" {
	local free
	free=$(df --output=avail -B1 . | tail -1)
	truncate -s "$((free + (100 << 30)))" app/sparse
	record head -c 1 sparse
	run -1 iotrace replay --execute again trace.bin
	contains "$output" "the run needs"
	[ ! -e again ]
}

@test "a directory that is not empty needs --force, which removes only what is in the way" {
	echo found >app/found
	record sh -c 'mkdir new && cat found >new/file && mv new moved && rm found'
	execute
	run -1 iotrace replay --execute again trace.bin
	contains "$output" "again is not empty"
	echo mine >"$COPY/mine"
	execute --force
	same "$(cat "$COPY/mine")" mine
	rm "$COPY/mine"
	same_tree
}

@test "a directory that cannot be used is refused with a remedy" {
	record true
	mkdir -m 500 closed
	for directory in missing/again trace.bin/again closed/again; do
		run -1 iotrace replay --execute "$directory" trace.bin
		contains "$output" "name a new or empty directory"
	done
}

@test "swapped names, changed flags, holes, hints and attributes run again" {
	record_python <<-'END'
		import ctypes, fcntl
		for name, size in ("a", 3), ("b", 70000):
		    os.write(os.open(name, os.O_WRONLY | os.O_CREAT), bytes(size))
		assert ctypes.CDLL(None).renameat2(-100, b"a", -100, b"b", 2) == 0
		fd = os.open("a", os.O_RDWR)
		os.lseek(fd, 0, os.SEEK_HOLE)
		os.lseek(fd, 0, os.SEEK_SET)
		fcntl.fcntl(fd, fcntl.F_SETFL, os.O_APPEND)
		os.write(fd, b"end")
		fcntl.flock(fd, fcntl.LOCK_EX)
		os.fstatvfs(fd)
		os.setxattr(fd, "user.a", b"1")
		os.setxattr(fd, "user.b", b"2")
		os.removexattr("a", "user.a")
		os.listxattr(fd)
		os.truncate("b", 2)
	END
	execute
	same_tree
	same "$(/usr/bin/python3 -I -S -c "import os; print(os.listxattr('$COPY/a'))")" "['user.b']"
}

@test "a trace that is cut short runs as far as it goes, with status 3" {
	record sh -c 'echo >file'
	truncate -s -1 trace.bin
	run -3 iotrace replay --execute again - <trace.bin
	contains "$output" "0 diverged"
}

@test "progress shows on a terminal" {
	need script
	record sh -c 'sleep 1; echo >file'
	TERM=xterm run -0 script -qec 'iotrace replay --execute again --speed original trace.bin' /dev/null
	contains "$output" "running calls: "
}
