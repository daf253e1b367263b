#!/usr/bin/env bats
# Systems that lack or refuse something that iotrace would rather use.
load ../common
load alike

JOB='echo one >file; cat file missing; (echo two >>file); exit 3'

# outline FILE: what must be the same in two traces of $JOB.
outline() {
	calls "$1" 'map(select(.path // "" | test("/(file|missing)$")) | [.name, .bytes, .offset, .errno])'
}

@test "without PTRACE_GET_SYSCALL_INFO the events are the same" {
	touch file
	for option in --no-seccomp --no-fast --fast; do
		run -3 iotrace -f "$option" -o with.json sh -c "$JOB"
		run -3 without PTRACE_GET_SYSCALL_INFO iotrace -f "$option" -o without.json sh -c "$JOB"
		contains "$(outline without.json)" '["write",4,4,null]'
		same "$(outline without.json)" "$(outline with.json)"
	done
}

@test "without PTRACE_GET_SYSCALL_INFO the recorder records" {
	[ "$(uname -m)" = x86_64 ] || skip "the recorder exists on x86_64 only"
	without PTRACE_GET_SYSCALL_INFO iotrace --fast --stats -o t.json \
		dd if=/dev/zero of=out bs=1 count=2000 status=none 2>stats
	same "$(marks t.json out 'map(.bytes // 0) | add')" 2000
	[ "$(stops stats)" -lt 2000 ]
}

@test "without PTRACE_GET_SYSCALL_INFO a call that fails with ENOSYS is one call, in either ABI" {
	[ "$(uname -m)" = x86_64 ] || skip "it is x86 that tells an entry by ENOSYS"
	cat >abis.c <<-'END'
		#include <unistd.h>
		int main(void)
		{
			long result;
			syscall(999);
			__asm__ volatile("int $0x80" : "=a"(result) : "a"(6), "b"(77) : "memory", "r8", "r9", "r10", "r11");
			close(78);
		}
	END
	cc -o abis abis.c
	for option in --no-seccomp --no-fast; do
		without PTRACE_GET_SYSCALL_INFO iotrace "$option" -e trace=close -o t.json ./abis
		same "$(calls t.json '.[-2:] | map([.fd, .errno])')" '[[77,"EBADF"],[78,"EBADF"]]'
	done
}

@test "a ptrace request that fails leaves a gap, and no task stopped" {
	for request in PTRACE_GETSIGINFO PTRACE_GETEVENTMSG; do
		run -0 without "$request" iotrace -f -o t.json \
			sh -c 'trap "echo caught" USR1; kill -USR1 $$; /bin/echo child; echo end'
		contains "$output" $'caught\nchild\nend'
		[ "$(events t.json gap length)" != 0 ]
	done
}

@test "under gVisor a program is traced" {
	need runsc
	local sandbox=(runsc --rootless --network=none --root="$PWD/state" 'do')

	"${sandbox[@]}" true || cannot_run "runsc does not run here"
	"${sandbox[@]}" sh -c "cd /tmp; $BUILD_DIR/iotrace -f -o t.json sh -c '$JOB' >&2; echo \$? >&2; cat t.json" >t.json 2>said
	same "$(tail -n 1 said)" 3
	# gVisor does not tell where an append landed.
	same "$(marks t.json file 'map(select(.op == "write") | [.kind, .bytes, .offset])')" \
		'[["file",4,0],["file",4,null]]'
	same "$(marks t.json missing 'map(.errno)')" '["ENOENT"]'
}

@test "sockets have their endpoints, with pidfd_getfd and without" {
	cat >sockets.py <<-'END'
		import os, select, socket
		def use(sock, endpoint):
		    sock.send(b"x")
		    print(endpoint)
		def ends(sock):
		    return "%s:%d->%s:%d" % (sock.getsockname() + sock.getpeername())
		def inode(sock):
		    return os.fstat(sock.fileno()).st_ino
		server = socket.create_server(("127.0.0.1", 0))
		client = socket.socket()
		client.setblocking(False)
		client.connect_ex(server.getsockname())
		select.select([], [client], [])
		use(client, "TCP:[%s]" % ends(client))
		served = server.accept()[0]
		use(served, "TCP:[%s]" % ends(served))
		datagrams = socket.socket(type=socket.SOCK_DGRAM)
		datagrams.bind(("127.0.0.1", 0))
		datagrams.connect(datagrams.getsockname())
		use(datagrams, "UDP:[%s]" % ends(datagrams))
		local = socket.create_server("name", family=socket.AF_UNIX)
		near = socket.socket(socket.AF_UNIX)
		near.connect("name")
		far = local.accept()[0]
		use(far, 'UNIX-STREAM:[%d->%d,"name"]' % (inode(far), inode(near)))
		os.unlink("name")
	END
	for prefix in env "without pidfd_getfd"; do
		$prefix iotrace -yy -o t.json python3 -S sockets.py >expected
		same "$(calls t.json '.[] | select(.name == "sendto").endpoint')" "$(cat expected)"
		same "$(calls t.json 'map(select(.name == "connect"))[0] | [.errno, .endpoint] | join(" ")')" \
			"EINPROGRESS $(head -n 1 expected)"
	done
}

@test "an x32 call leaves a gap" {
	[ "$(uname -m)" = x86_64 ] || skip "x32 is an ABI of x86_64"
	echo 'long syscall(long, ...); int main(void) { syscall(0x40000003, 77); }' | cc -x c -o x32 -
	alike '' "$PWD/x32"
	for trace in trace.json plain.json; do
		contains "$(events "$trace" gap tostring)" "architecture that iotrace does not decode"
	done
}

@test "a failure of the command of -o is said, and the status stays the traced command's" {
	run -3 iotrace -o '|cat >/dev/null; exit 7' sh -c 'exit 3'
	contains "$output" "failed with status 7"
	run -0 iotrace -o '|cat >/dev/null; kill -KILL $$' true
	contains "$output" "killed by signal 9"
	run -0 iotrace -o '|cat >/dev/null' true
	same "$output" ""
}

@test "without libunwind-ptrace, stacks still cross a signal frame" {
	unshare -Urm true || cannot_run "user namespaces are not allowed"
	cat >handler.c <<-'END'
		#include <signal.h>
		#include <unistd.h>
		static void handler(int signal) { fsync(signal); }
		int main(void) { signal(SIGUSR1, handler); raise(SIGUSR1); }
	END
	cc -g -o handler handler.c
	# shellcheck disable=SC2016
	run -0 unshare -Urm sh -c 'mount --bind /dev/null "$(cc -print-file-name=libunwind-ptrace.so.0)" &&
		iotrace -k -e trace=fsync ./handler'
	contains "$output" "(handler+"
	contains "$output" "(main+"
}
