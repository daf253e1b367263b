#!/usr/bin/env bats
# What only root can set up or do.
load ../common
load alike

setup() {
	common_setup
	[ "$(id -u)" = 0 ] || cannot_run "this needs root"
}

as_nobody() {
	setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
}

# with_fuse "IOTRACE OPTIONS" SCRIPT: the traced shell serves ./m itself, and then runs SCRIPT.
with_fuse() {
	[ -w /dev/fuse ] || cannot_run "this needs /dev/fuse"
	pkg-config --exists fuse3 || cannot_run "libfuse3-dev is not installed"
	# shellcheck disable=SC2046
	[ -e server ] || cc -D_GNU_SOURCE -o server "$TESTS/programs/one_file_fs.c" $(pkg-config --cflags --libs fuse3)
	mkdir -p m
	# shellcheck disable=SC2086
	unshare -m iotrace $1 -o t.json sh -c "./server backing m && { $2; }; umount m" 3>&-
}

@test "-u runs the command as that user, with the user's groups" {
	same "$(iotrace -u nobody -o t.txt id)" "$(id nobody)"
}

@test "root traces a setuid program with its rights" {
	cp /usr/bin/id id
	chmod 4755 id
	exec 5<id
	[ "$(as_nobody /proc/self/fd/5 -u)" = 0 ] || cannot_run "setuid has no effect here"
	same "$(iotrace -u nobody -o t.txt /proc/self/fd/5 -u)" 0
}

@test "another user's process is refused by its owner's id" {
	start sleep 1000
	exec 5<"$BUILD_DIR/iotrace"
	run -125 as_nobody /proc/self/fd/5 -p "$!"
	contains "$output" "belongs to user 0"
}

@test "files on a FUSE mount that a tracee serves are followed" {
	echo served >backing
	same "$(with_fuse -f 'cat m/file')" served
	same "$(marks t.json m/file 'map(select(.op == "read"))[0] | [.fstype[:4], .offset, .bytes]')" '["fuse",0,7]'
}

@test "a pointer into a FUSE file that a tracee serves does not hang the tracer" {
	echo served >backing
	cat >mapped.py <<'END'
import mmap, os
os.write(1, mmap.mmap(os.open("m/file", os.O_RDONLY), 0, access=mmap.ACCESS_COPY))
END
	same "$(with_fuse -f 'python3 -S mapped.py')" served
	same "$(with_fuse -q 'exec python3 -S -c "exec(open(\"mapped.py\").read()); os.system(\"umount -l m\")"')" served
}

@test "a program on a FUSE mount that a tracee serves runs with -k" {
	cp /bin/echo backing
	same "$(with_fuse '-f -k' 'm/file served')" served
	contains "$(calls t.json 'map(select(.comm == "file" and .op == "write").stack[].module)')" /m/file
}

@test "a close that fails with EIO has closed" {
	touch backing
	with_fuse -f 'python3 -S -c "
import ctypes, os
fd = os.open(\"m/faulty\", os.O_RDONLY)
ctypes.CDLL(None).close(fd)
ctypes.CDLL(None).fsync(fd)"'
	same "$(marks t.json m/faulty 'map(.errno)') $(calls t.json 'map(select(.op == "sync") | [.errno, .path])')" \
		'[null,"EIO"] [["EBADF",null]]'
}
