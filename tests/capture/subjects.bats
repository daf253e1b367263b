#!/usr/bin/env bats
# Calls whose file, direction or bytes are not what they seem.
load ../common
load alike

@test "a file below a detached mount is not taken for ours, until the mount is attached" {
	unshare -Urm true || cannot_run "user namespaces are not allowed"
	mkdir -p tree/etc point
	unshare -Urm iotrace -o t.json python3 -S -c '
import ctypes, os
syscall = ctypes.CDLL(None).syscall
tree = syscall(428, -100, b"tree", 1)
fd = os.open("etc/hostname", os.O_WRONLY | os.O_CREAT, dir_fd=tree)
os.write(fd, b"detached")
os.access("../etc/hostname", os.R_OK, dir_fd=tree)
assert syscall(429, tree, b"", -100, b"point", 4) == 0
os.write(fd, b"attached")'
	same "$(marks t.json hostname '.[].path')" "$(printf '(unreachable)/etc/hostname\n%.0s' 1 2 3)
$PWD/point/etc/hostname"
}

@test "a name that is resolved in a directory as its root stays below that" {
	mkdir jail
	iotrace -o t.json python3 -S -c '
import ctypes, os
how = (ctypes.c_uint64 * 3)(0, 0, 0x10)
for name in b"/missing", b"../../missing":
    ctypes.CDLL(None).syscall(437, os.open("jail", os.O_PATH), name, how, ctypes.c_size_t(24))'
	same "$(marks t.json missing '.[].path')" "$PWD/jail/missing"$'\n'"$PWD/jail/missing"
}

@test "a file deeper than PATH_MAX has its path" {
	iotrace -o t.json python3 -S -c '
import os
for _ in range(23):
    os.mkdir("d" * 200)
    os.chdir("d" * 200)
os.write(os.open("deep", os.O_WRONLY | os.O_CREAT), b"far")
print(os.getcwd())' >directory
	same "$(calls t.json '.[] | select(.name == "write" and .bytes == 3).path')" "$(cat directory)/deep"
}

@test "vmsplice out of a pipe is a read, and peeked bytes count once" {
	iotrace -o t.bin python3 -S -c '
import ctypes, os, socket
reader, writer = os.pipe()
data = ctypes.create_string_buffer(64)
vector = (ctypes.c_size_t * 2)(ctypes.addressof(data), 64)
for end in writer, reader:
    assert ctypes.CDLL(None).vmsplice(end, vector, ctypes.c_size_t(1), 0) == 64
near, far = socket.socketpair()
near.send(bytes(32))
far.recv(32, socket.MSG_PEEK)
far.recvmsg(32, 0, socket.MSG_PEEK)
far.recv(32)'
	iotrace replay -o t.json t.bin
	same "$(calls t.json 'map(select(.name == "vmsplice") | [.op, .bytes])')" '[["write",64],["read",64]]'
	same "$(calls t.json 'map(select(.name | startswith("recv")) | [.ret, .bytes])')" '[[32,0],[32,0],[32,32]]'
}

# Only root can mount a file system with reflinks, so a filter answers in its place.
@test "a reflink copy is a copy from its source" {
	head -c 12288 /dev/zero >source
	iotrace -o t.json without ioctl python3 -S -c '
import fcntl, os, struct
source, target = os.open("source", os.O_RDONLY), os.open("target", os.O_WRONLY | os.O_CREAT)
fcntl.ioctl(target, 0x40049409, source)
for length in 4096, 0:
    fcntl.ioctl(target, 0x4020940d, struct.pack("4q", source, 4096, length, 8192))'
	same "$(marks t.json source '.[] | select(.op == "copy") | [.path2, .bytes, .offset, .offset2] | join(" ")')" \
		"$(printf "$PWD/target %s\n" '12288 0 0' '4096 4096 8192' '8192 4096 8192')"
}
