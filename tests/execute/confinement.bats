#!/usr/bin/env bats
# The traces here name only the test's own directories; "outside" must stay as it is.
load execute

fill_outside() {
	rm -rf outside
	mkdir -p outside/directory
	for name in a b c d e; do echo "precious $name" >"outside/$name"; done
}

state() {
	find outside app -printf '%p %y %s %m %n %T@ %C@ %l\n' | sort
}

# untouched COMMAND...
untouched() {
	state >before
	"$@"
	state | diff before -
}

@test "absolute paths, .., links and renames stay inside" {
	fill_outside
	# shellcheck disable=SC2016
	record sh -ec 'out=$1/outside
		echo >"$out/a"; rm ../outside/b
		ln -s "$out" absolute; ln -s ../outside relative; ln -s "$out/c" last
		echo >>absolute/c; chmod 600 last; touch last; truncate -s 1 last; mkdir relative/new
		ln "$out/d" hard; echo >hard
		mv "$out/e" taken; test -d "$out/directory"; mv absolute/directory relative/moved' - "$PWD"
	tree outside >expected
	fill_outside
	untouched execute
	tree "again$PWD/outside" | diff expected -
}

@test "links that are already in the directory are not followed" {
	fill_outside
	record sh -c 'mkdir sub; echo >sub/a; echo >file; chmod 600 file; echo >pipe'
	mkdir -p "$COPY"
	ln -s "$PWD/outside" "$COPY/sub"
	ln -s "$PWD/outside/a" "$COPY/file"
	mkfifo "$COPY/pipe"
	untouched execute --force
	rm -r "$COPY"
	ln -s "$PWD/outside" "$COPY"
	untouched execute --force
	same_tree
}

@test "a directory with a hard link to the outside is refused" {
	fill_outside
	record sh -c 'echo >file'
	mkdir -p "$COPY"
	ln outside/a "$COPY/file"
	untouched run -1 iotrace replay --execute again --force trace.bin
	contains "$output" "$COPY/file has a hard link outside"
}

@test "a directory with a mount point is refused" {
	unshare -rm true || cannot_run "user namespaces are not available"
	fill_outside
	record sh -c 'echo >a'
	mkdir -p "$COPY"
	# shellcheck disable=SC2016
	untouched run -1 unshare -rm sh -c 'mount --bind outside "$1" &&
		iotrace replay --execute again --force trace.bin' - "$COPY"
	contains "$output" "$COPY is a mount point"
}

@test "nothing becomes setuid or setgid, and nothing is executed" {
	record /usr/bin/python3 -I -S -c 'import os
os.close(os.open("created", os.O_CREAT, 0o6755))
os.mknod("made", 0o6755)
os.fchmod(os.open("by_fd", os.O_CREAT), 0o6755)
os.mkdir("directory")
os.chmod("directory", 0o2755)
os.execv("/bin/true", ["true"])'
	same "$(find app -perm /6000 | wc -l)" 4
	trace_execution
	same_tree
	same "$(find again -perm /6000)" ""
	same "$(iotrace replay --json again.bin | calls - 'map(select(.name == "execve")) | length')" 1
}
