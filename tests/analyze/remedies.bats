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

@test "only a search is told to shorten its path" {
	advises failed-lookups 'shorten the search path' -- habits search-path bad
	advises failed-lookups 'list each directory once' -- habits failed-lookups bad
	lacks "$(field '.findings[].advice')" shorten
}

@test "Python without .pyc files is told to compile them" {
	local import='for i in range(300): __import__(f"m{i}")'

	touch m{0..299}.py
	advises failed-lookups compileall --no-stacks -- /usr/bin/python3 -BSc "$import"
	lacks "$(field '.findings[].advice')" shorten
	/usr/bin/python3 -m compileall -q .
	report --no-stacks -- /usr/bin/python3 -BSc "$import"
	lacks "$(ids)" failed-lookups
}

@test "advice that trades durability says so" {
	advises small-writes 'a crash loses' -- habits small-writes bad
	advises sync-storm 'power failure' -- habits sync-storm bad
	advises small-writes 'meant to survive a crash' -- habits records bad
	lacks "$(field '.findings[].advice')" 'buffer them'
	ln -s "$PROGRAMS/habits" postgres
	advises random-access 'CLUSTER locks out all reads and writes' --no-stacks -- ./postgres random-access bad
}

@test "Rust is told of BufReader and BufWriter, with or without debug information" {
	need rustc
	cat >app.rs <<-'EOF'
		use std::{fs::File, io::{Read, Write}};
		fn main() {
		    let mut file = File::create("data").unwrap();
		    for _ in 0..400 { file.write_all(b"x").unwrap(); }
		    let mut file = File::open("data").unwrap();
		    while file.read(&mut [0]).unwrap() > 0 {}
		}
	EOF
	rustc -g app.rs
	strip -g -o bare app
	strip -o stripped app
	for program in app bare; do
		advises small-reads BufReader -- ./$program
		contains "$(field '.findings[].advice')" BufWriter
	done
	advises small-reads 'larger blocks' -- ./stripped
	lacks "$(field '.findings[].advice')" fread
}

@test "C++ is told of std::endl" {
	need g++
	cat >app.cc <<-'EOF'
		#include <fstream>
		int main()
		{
			std::ofstream file("data");
			for (int i = 0; i < 400; i++)
				file << i << std::endl;
		}
	EOF
	g++ -o app app.cc
	advises small-writes 'not std::endl' -- ./app
}

@test "Python is told of logging.FileHandler for a log, and of a cache for settings" {
	advises reopen logging.FileHandler --no-stacks -- /usr/bin/python3 -ISc 'for i in range(100): open("log", "a").close()'
	advises reopen functools.cache --no-stacks -- /usr/bin/python3 -ISc 'for i in range(100): open("log").close()'
}

@test "SQLite has its own remedy when Python calls it" {
	advises sync-storm 'BEGIN and COMMIT' -- /usr/bin/python3 -ISc 'import sqlite3
db = sqlite3.connect("a.db", isolation_level=None)
db.execute("pragma journal_mode=wal")
db.execute("create table t(x)")
for i in range(80): db.execute("insert into t values(1)")'
}

@test "Python's libraries get remedies of their own" {
	advises small-writes 'flush each record' -- /usr/bin/python3 -ISc 'import logging
logging.basicConfig(filename="log")
for i in range(600): logging.error("x")'
	advises small-writes chunksize -- /usr/bin/python3 -ISc 'import multiprocessing
with multiprocessing.Pool(1) as pool: pool.map(abs, range(600), chunksize=1)'
}
