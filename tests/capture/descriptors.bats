#!/usr/bin/env bats
# The fd model, with the kernel as the oracle.
load ../common
load alike

# as_the_kernel_says "OPTIONS" SCENARIO...
as_the_kernel_says() {
	local options account
	read -ra options <<<"$1"
	shift
	account=$(outcome iotrace "${options[@]}" -o ../t.json descriptors "$@")
	contains "$account" /data/
	diff <(echo "$account") <(transfers t.json && echo "status 0")
}

followed() {
	as_the_kernel_says -f "$@"
	as_the_kernel_says "-f --no-seccomp" "$@"
	as_the_kernel_says "-f -e trace=%read,%write" "$@"
}

failed_writes() {
	calls t.json 'map(select(.errno == "EBADF" and .op == "write").path)'
}

@test "duplicates share a file and an offset" {
	followed duplicates
}

@test "close-on-exec is followed however it was set" {
	followed closes-on-exec
	same "$(failed_writes)" '[null,null,null,null]'
}

@test "fd tables are shared and unshared" {
	followed tables
	same "$(failed_writes)" '[null,null]'
}

@test "an fd from SCM_RIGHTS or pidfd_getfd shares its offset" {
	followed passes
}

@test "sendfile, splice, copy_file_range and preadv2 move offsets" {
	followed other-movers
}

@test "a child moves the offset, also when it is not reported" {
	followed forks
	for engine in -q --no-seccomp; do
		outcome iotrace -q "$engine" -o ../t.json descriptors forks >account
		same "$(transfers t.json)" "$(sed -n '1p;3p' account)"
	done
}

@test "an open file keeps its true name through renames and an unlink" {
	followed renames
	as_the_kernel_says -q renames
	as_the_kernel_says "-q --no-seccomp" renames
}

@test "bad pointers harm nothing" {
	as_the_kernel_says -f bad-pointers
	same "$(calls t.json 'map(select(.name == "faccessat" and .path != "/etc/ld.so.preload") | [.errno, .path != null])')" \
		'[["ENOENT",true],["EFAULT",false],["EFAULT",false],["EFAULT",false]]'
}

@test "offsets equal the kernel's over random opens, dups, forks, seeks, reads and writes" {
	as_the_kernel_says -f random 1 150
	as_the_kernel_says "-f --no-seccomp" random 2 100
	as_the_kernel_says "-f -e trace=%read,%write" random 3 150
	as_the_kernel_says "-f -e trace=%read,%write" random 101 400
}

@test "threads that race on one description get no wrong offset" {
	iotrace -o t.json descriptors race
	od -An -v -td4 -w4 data/a >writers
	jq -e -s --slurpfile writers writers '
		map(select(.op == "write" and .type == "call"))
		| length == 900 and .[-1].offset == 3596
			and all(.offset == null or $writers[.offset / 4] == .tid)' t.json
}

@test "threads that reuse each other's fd numbers get no wrong path" {
	iotrace -o t.json descriptors churn
	same "$(calls t.json 'map(select(.op == "write") | [.path[-1:], .bytes, .offset]) | [length, unique]')" \
		'[600,[["1",1,0],["2",2,0],["3",3,0]]]'
}

@test "an inherited description has the offset that its other holders left" {
	{
		echo first
		iotrace -f -o t.json sh -c 'echo second; echo third >&2'
	} >out 2>&1
	iotrace -o append.json sh -c 'echo fourth' >>out
	same "$(marks t.json out 'map(select(.op == "write").offset)')" '[6,13]'
	same "$(marks append.json out 'map(select(.op == "write").offset)')" '[19]'
}

@test "a name may hold any byte, and may really end in (deleted)" {
	# shellcheck disable=SC2016
	iotrace -f -o t.json sh -c 'echo >"$1"; exec 5>"$2" 6>gone; rm gone; echo >&5; echo >&6' - \
		$'a\n\xff"' 'b (deleted)'
	same "$(calls t.json 'map(select(.op == "write") | .path_hex[-8:] // (.path | split("/")[-1]))')" \
		'["610aff22","b (deleted)","gone"]'
}

@test "paths go by the program's directory, dirfd, /dev/fd and /proc/self" {
	mkdir -p a/b
	iotrace -o t.json python3 -S -c '
import os
top = os.open(".", os.O_RDONLY)
os.chdir("a/b")
for name in "x1", "../x2", f"/dev/fd/{top}/x3", "/proc/self/cwd/x4", "/proc/self/x5":
    os.access(name, os.F_OK)
os.access("a/x6", os.F_OK, dir_fd=top)
os.rename("../b", "../c")
os.access("x7", os.F_OK)
os.fchdir(top)
os.access("x8", os.F_OK)'
	same "$(calls t.json 'map(.path // "" | select(test("/x[0-9]$"))) | join(" ")')" \
		"$PWD/a/b/x1 $PWD/a/x2 $PWD/x3 $PWD/a/b/x4 /proc/$(calls t.json '.[0].pid')/x5 $PWD/a/x6 $PWD/a/c/x7 $PWD/x8"
}

@test "a call on the link /dev/fd/N is not put down to the file behind it" {
	iotrace -o t.json python3 -S -c '
import os
link = "/dev/fd/%d" % os.dup2(os.open("kept", os.O_CREAT), 9)
for act in os.stat, os.lstat, os.unlink, os.mkdir, lambda name: os.rename(name, "other"):
    try: act(link)
    except OSError: pass'
	same "$(calls t.json 'map(select(any(.args[]; . == "/dev/fd/9")).path) | join(" ")')" \
		"$PWD/kept /dev/fd/9 /dev/fd/9 /dev/fd/9 /dev/fd/9"
}

@test "each file has its kind, and a FIFO is not opened to find it" {
	mkfifo fifo
	# With a second reader, the writer's open would succeed.
	alike ENXIO python3 -S -c '
import errno, os
os.close(os.open("../fifo", os.O_PATH))
for name in "/dev/null", ".", "/proc/self/stat":
    os.open(name, os.O_RDONLY)
try:
    os.open("../fifo", os.O_WRONLY | os.O_NONBLOCK)
except OSError as error:
    print(errno.errorcode[error.errno])'
	same "$(calls trace.json 'map(select(.op == "open" and .ret >= 0))[-4:] | [.[].kind, .[-1].fstype]')" \
		'["pipe","device","dir","file","proc"]'
}

@test "eventfds and their like are told apart, though they share an inode" {
	iotrace -o t.json python3 -S -c '
import os, select, socket
a, b = socket.socketpair()
poller = select.epoll()
socket.send_fds(a, [b"x"], [poller.fileno(), os.eventfd(0)])
socket.send_fds(b, [b"x"], [os.eventfd(0)])
os.eventfd_write(socket.recv_fds(a, 1, 1)[1][0], 1)'
	same "$(calls t.json 'map(select(.name == "write").path)')" '["anon_inode:[eventfd]"]'
}

@test "-yy shows the endpoints of sockets" {
	# With -z a call has one line, however long it takes.
	ends=$(iotrace -z -yy -e trace=sendto -o t.txt python3 -S -c '
import os, socket
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
client.send(b"x")
listener, a = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
listener.bind("socket")
listener.listen()
a.connect("socket")
b = listener.accept()[0]
a.send(b"x")
print("<TCP:[%s:%d->%s:%d]>" % (*client.getsockname(), *client.getpeername()))
print("<UNIX-STREAM:[%d->%d]>" % (os.fstat(a.fileno()).st_ino, os.fstat(b.fileno()).st_ino))')
	contains "$(sed -n 1p t.txt)" "${ends%$'\n'*}"
	contains "$(sed -n 2p t.txt)" "${ends#*$'\n'}"
}
