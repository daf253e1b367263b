#!/usr/bin/env bats
# The program's own seccomp filters, namespaces, and places that deny what iotrace needs.
load ../common
load alike

# In a sanitized build of iotrace, the check needs ptrace and a /proc of its own.
without_leak_check() {
	export ASAN_OPTIONS=detect_leaks=0
}

in_namespaces() {
	unshare -Urmpf --mount-proc true || cannot_run "user namespaces are not allowed"
}

@test "a call that the program's own filter refuses is seen, in its children too" {
	alike $'EDOM\nEDOM' sandboxed refuses
	same "$(marks trace.json filtered 'map(.errno)')" '["EDOM","EDOM"]'
}

@test "a filter for all threads hides no call of a running one" {
	alike EDOM sandboxed refuses-in-all-threads
	same "$(marks trace.json filtered 'map(.errno)')" '["EDOM"]'
}

@test "the program's own SECCOMP_RET_TRACE ends in ENOSYS" {
	alike ENOSYS sandboxed asks-for-tracer
	same "$(marks trace.json filtered 'map(.errno)')" '["ENOSYS"]'
}

@test "a call that the program's filter traps has no result" {
	alike SYS sandboxed traps
	same "$(marks trace.json filtered 'map(.ret)') $(marks plain.json filtered 'map(.ret)')" '[null] [null]'
}

@test "strict mode fails with a remedy, which works" {
	run -0 iotrace -o /dev/null sandboxed strict
	contains "$output" EINVAL
	contains "$output" "use --no-seccomp"
	# Under a container's filter it fails untraced too.
	expected=$(sandboxed strict)
	run -0 iotrace --no-seccomp -o /dev/null sandboxed strict
	same "$output" "$expected"
}

@test "unknown call numbers are let through" {
	alike "" sandboxed unknown-calls
}

@test "where ptrace is denied, the setting is named and the command does not run" {
	without_leak_check
	run -125 sandboxed deny ptrace iotrace touch ran
	same "${#lines[@]}" 1
	contains "$output" "seccomp profile denies ptrace"
	[ ! -e ran ]
}

@test "where Yama's setting explains a denial, it is named" {
	without_leak_check
	in_namespaces
	for scope in 1 2 3; do
		# A filter stands in for Yama, and a tmpfs for its setting.
		run -125 unshare -Urm sh -c "
			mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama
			echo $scope >/proc/sys/kernel/yama/ptrace_scope
			sleep 100 >&- 2>&- 3>&- &
			sandboxed deny ptrace iotrace -p \$!; status=\$?; kill \$!; exit \$status"
		contains "$output" "kernel.yama.ptrace_scope is $scope"
	done
}

@test "where seccomp is denied, plain stops are used" {
	run -0 sandboxed deny seccomp iotrace -o t.json lifecycle after-exec
	contains "$output" "stopping at every call"
	same "$(marks t.json after-exec)" 1
}

@test "where process_vm_readv is denied, strings are read all the same" {
	run -0 --separate-stderr sandboxed deny process_vm_readv iotrace -o t.json descriptors bad-pointers
	# shellcheck disable=SC2154
	same "$stderr$(marks t.json edge)" 1
}

@test "a debugger fails with a remedy, which works" {
	need gdb
	debug=(gdb -nx -batch -iex 'set debuginfod enabled off' -ex run --args /bin/echo debugged)
	run iotrace -o /dev/null "${debug[@]}"
	contains "$output" "use --no-seccomp without -f"
	run -0 iotrace --no-seccomp -o /dev/null "${debug[@]}"
	contains "$output" "exited normally"
}

@test "a setuid program gets a note" {
	[ "$(id -u)" != 0 ] || cannot_run "this needs an ordinary user"
	[ -u /usr/bin/su ] || cannot_run "su is not setuid"
	run -0 iotrace -o /dev/null su --version
	contains "$output" "su is setuid"
	in_namespaces
	run -0 iotrace -o /dev/null unshare -Ur su --version
	lacks "$output" "setuid"
}

@test "a program in new user, pid and mount namespaces is followed" {
	in_namespaces
	alike "1" unshare -Urmpf --mount-proc sh -c \
		'mkdir m; mount -t tmpfs none m; lifecycle vforks >m/out; cat /proc/self/stat >/dev/null; echo $$'
	same "$(marks trace.json after-exec)" 20
	same "$(marks trace.json m/out 'map(select(.op == "write")) | [unique_by(.fstype)[].fstype, .[-1].offset]')" \
		"[\"tmpfs\",$((19 * 14))]"
}

@test "a namespace's first process is not woken by a signal that it does not catch" {
	in_namespaces
	alike EAGAIN unshare -Urmpf --mount-proc wakeups sigtimedwait timeout
}

@test "paths are the program's own after chroot" {
	in_namespaces
	mkdir -p jail/sub
	iotrace -f -o t.json unshare -Ur python3 -S -c '
import os
os.chroot("jail")
os.chdir("/sub")
os.write(os.open("made", os.O_WRONLY | os.O_CREAT), b"x")
os.access("../missing", os.F_OK)'
	same "$(marks t.json made 'map(.path) | unique') $(marks t.json missing 'map(.path)')" \
		'["/sub/made"] ["/missing"]'
}

@test "iotrace itself runs in namespaces, given their /proc" {
	in_namespaces
	unshare -Urmpf --mount-proc iotrace -f -o t.json lifecycle vforks
	same "$(marks t.json after-exec)" 20
	without_leak_check
	run -125 unshare -Urpf iotrace true
	contains "$output" "--mount-proc"
}
