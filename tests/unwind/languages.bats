#!/usr/bin/env bats
# Names and sites in C++, Rust, Go, JavaScript and Java, with the real toolchains.
load ../common
load stacks

teardown() {
	[ ! -s pid ] || rm -f "/tmp/perf-$(cat pid).map"
	common_teardown
}

# sites: where the calls on the file "data" were made.
sites() {
	calls t.json 'map(.site | "\(.func) \(.file | sub(".*/"; "")):\(.line)") | unique | .[]'
}

@test "a C++ site is outside libstdc++ and its headers, linked either way" {
	need g++
	cat >app.cc <<-'END'
		#include <fstream>
		namespace app {
		template <class T> struct Store {
			static void save(T value) { std::ofstream("data") << value << std::endl; }
		};
		}
		int main() { app::Store<int>::save(1); }
	END
	g++ -O2 -g -c app.cc
	for flags in -pie -static; do
		g++ $flags -o app app.o
		iotrace -k -P data -o t.json ./app
		same "$(sites)" 'app::Store<int>::save(int) app.cc:4'
	done
}

@test "a C++ name is demangled at any length" {
	need g++
	name=$(printf 'n%.0s' {1..3000})
	parameters=$(printf 'int, %.0s' {1..500})int
	cat >app.cc <<-END
		extern "C" int unlink(const char *);
		void $name($parameters) { unlink("/long"); }
		int main() { $name(${parameters//int/0}); }
	END
	g++ -o app app.cc
	trace ./app
	same "$(calls t.json '.[0].site.func')" "$name($parameters)"
	objcopy --redefine-sym "_Z3000$name${parameters//[^i]/}=_Z3000$name$(printf 'i%.0s' {1..50000})" app
	trace ./app
	same "$(calls t.json '.[0].site.func')" "$name"
}

@test "a Rust site is outside std, in both manglings" {
	need rustc
	cat >app.rs <<-'END'
		mod store {
		    pub fn save() { std::fs::write("data", "x").unwrap(); }
		}
		fn main() { store::save(); }
	END
	for flags in -O -Csymbol-mangling-version=v0; do
		rustc -g $flags app.rs
		iotrace -k -P data -o t.json ./app
		same "$(sites)" 'app::store::save app.rs:2'
	done
}

@test "a Go site is outside os and syscall" {
	need go
	cat >app.go <<-'END'
		package main
		import "os"
		func save() { os.WriteFile("data", []byte("x"), 0600) }
		func main() { save() }
	END
	GOPROXY=off GOTOOLCHAIN=local go build app.go
	iotrace -k -P data -o t.json ./app
	same "$(sites)" 'main.save app.go:3'
	same "$(calls t.json 'map([.stack[-1].func, .stack_truncated]) | unique')" '[["runtime.goexit",null]]'
}

hot_script() {
	need node
	echo x >data
	cat >app.js <<-'END'
		const fs = require('fs');
		function hotReader() {
			return fs.readFileSync('data').length;
		}
		fs.writeFileSync('pid', String(process.pid));
		for (let i = 0; i < 1500; i++) hotReader();
	END
}

@test "node --perf-basic-prof names a hot function" {
	hot_script
	iotrace -k -P data -e trace=openat -o t.folded -o t.json node --perf-basic-prof app.js
	grep -q ';hotReader[;_].*readFileSync' t.folded
	same "$(calls t.json 'last.site | [.func, .file]')" "[\"hotReader\",\"$PWD/app.js\"]"
}

@test "node --perf-prof names a hot function and its line, though its jitdump comes late" {
	hot_script
	iotrace -k -P data -e trace=openat -o t.folded -o t.iot \
		node --perf-prof --interpreted-frames-native-stack app.js
	same "$(awk '/;hotReader[;_]/ { sum += $NF } END { print sum }' t.folded)" 1500
	contains "$(iotrace report --by site --format json t.iot | jq -c '.rows | map(.key)')" 'app.js:3'
}

@test "a JVM shows Java methods once its perf map exists" {
	need java javac jcmd
	cat >App.java <<-'END'
		import java.io.*;
		public class App {
			static void hotWriter(OutputStream out) throws IOException { out.write(1); }
			public static void main(String[] arguments) throws Exception {
				OutputStream out = new FileOutputStream("data");
				for (int i = 0; i < 1000; i++) hotWriter(out);
				try (Writer pid = new FileWriter("pid")) { pid.write("" + ProcessHandle.current().pid()); }
				System.in.read();
				hotWriter(out);
			}
		}
	END
	javac -J-XX:TieredStopAtLevel=1 App.java
	mkfifo go
	exec 5<>go
	# Without a listener from the start, jcmd would give the JVM only ten seconds to make one.
	start iotrace -k -P data -e trace=write -o t.json -o t.folded \
		java -XX:+PreserveFramePointer -XX:+StartAttachListener -Xbatch -XX:TieredStopAtLevel=1 App <&5
	tracer=$!
	wait_until test -s pid
	jcmd "$(cat pid)" Compiler.perfmap
	echo >&5
	wait "$tracer"
	contains "$(calls t.json 'last.site.func')" App.hotWriter
	same "$(calls t.json 'last.stack_truncated')" null
	# The calls before the map was written have the name too.
	[ "$(awk '/App.hotWriter/ { sum += $NF } END { print sum }' t.folded)" -gt 500 ]
}
