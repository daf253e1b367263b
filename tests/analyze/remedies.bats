#!/usr/bin/env bats
# The remedy fits the program that has the habit.

load ../common
load report

# advises ID WORDS ARGUMENT...: the report has that finding, with these words in its remedy.
advises() {
	report "${@:3}"
	contains "$(field ".findings[] | select(.id == \"$1\") | .advice")" "$2"
}

@test "a C program's small transfers are blamed on its use of stdio" {
	seq 400 >lines
	advises small-writes 'full buffer with setvbuf' -- stdbuf -oL cut -c1 lines
	advises small-writes 'flush less often' -- sed -u '' lines
	contains "$(field '.findings[] | select(.id == "small-reads") | .advice')" 'buffer with setvbuf'
}

@test "an interpreter's small transfers get the remedy of its language" {
	advises small-writes 'buffered open()' --no-stacks -- /usr/bin/python3 -ISc 'import os
fd = os.open("data", os.O_RDWR | os.O_CREAT)
for i in range(400): os.write(fd, b"x")
for i in range(400): os.pread(fd, 1, i)'
	contains "$(field '.findings[] | select(.id == "small-reads") | .advice')" buffering=0
	advises small-writes 'each echo' --no-stacks -- bash -c 'for i in {1..400}; do echo; done >data'
	advises reopen 'done >>FILE' --no-stacks -- bash -c 'for i in {1..100}; do echo >>data; done'
}

@test "a program is not taken for a library of the same name" {
	ln -s "$PROGRAMS/habits" uv
	advises small-writes 'buffer them' --no-stacks -- ./uv small-writes bad
}

@test "failed lookups name the search path that made them" {
	local path
	mkdir dir{1..250}
	path=$(printf '%s:' "$PWD"/dir*)
	advises failed-lookups LD_LIBRARY_PATH -E "LD_LIBRARY_PATH=${path%:}" -- true
	advises failed-lookups 'shorten PATH' --no-stacks -E "PATH=$path$PATH" -- /bin/sh -c 'cat /dev/null'
	advises failed-lookups inotify --no-stacks -- bash -c 'for i in {1..250}; do [ -e flag ]; done; :'
}

@test "make -r ends make's failed lookups" {
	need make
	mkdir dir{1..150}
	touch source
	printf 'VPATH = %s\nall: source; @:\n' "$(echo dir*)" >Makefile
	advises failed-lookups 'make -r' --no-stacks -- make
	report --no-stacks -- make -r
	lacks "$(ids)" failed-lookups
}

@test "syncs of a mapping name no file" {
	advises sync-storm 'once for a batch' --no-stacks -- /usr/bin/python3 -ISc 'import mmap
with open("data", "w+b") as file:
    file.truncate(1)
    memory = mmap.mmap(file.fileno(), 0)
    for i in range(80): memory.flush()'
	contains "$(field '.findings[].evidence')" '80 msync calls, '
}
