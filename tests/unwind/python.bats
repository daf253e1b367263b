#!/usr/bin/env bats
# Python frames, against traceback.extract_stack. tests/long/python.bats has the other versions.
load ../common
load python

PYTHON=/usr/bin/python3

@test "the oldest CPython has the frames that its tracebacks have" {
	scenarios_hold "$(conda_python 39)"
}

@test "the newest CPython has the frames that its tracebacks have" {
	scenarios_hold "$(conda_python 315)"
}

@test "the system's stripped CPython has the frames that its tracebacks have" {
	scenarios_hold "$PYTHON"
}

@test "a program that embeds a shared libpython has Python frames inside its own" {
	need cc "$PYTHON" "$(cc -dumpmachine)-python3-config"
	cat >host.c <<-'END'
		#include <Python.h>
		int main(int count, char **arguments) { return Py_BytesMain(count, arguments) != 0; }
	END
	# shellcheck disable=SC2046 # a list of flags
	cc -g -o host host.c $("$(cc -dumpmachine)-python3-config" --includes --ldflags --embed)
	PYTHONHOME=/usr trace_marks ./host "$TESTS/unwind/python_frames.py" lines callback
	frames_hold
	same "$(calls t.json 'map(select(.path | startswith("/trail/")) |
		[.site.func, (.stack | map(select(.file) | .func) | map(select(IN("<module>", "main"))))]) | unique')" \
		'[["mark",["<module>","main"]]]'
}

@test "native frames keep their place between Python frames" {
	need "$PYTHON"
	trace_marks "$PYTHON" "$TESTS/unwind/python_frames.py" callback
	# shellcheck disable=SC2016 # jq's variable
	same "$(calls t.json 'map(select(.path | startswith("/trail/")))[0].stack |
		map(select(.lang or (.func // "" | test("^qsort"))) | .func | sub("_r$"; "")) |
		reduce .[] as $name ([]; if .[-1] == $name then . else . + [$name] end) | join(" ")')" \
		'mark compare qsort callback <module>'
}

@test "a running Python has its frames under -p" {
	need "$PYTHON"
	mkfifo go
	exec 5<>go
	start "$PYTHON" "$TESTS/unwind/python_frames.py" attached <&5 >out
	python=$!
	wait_until test -s out
	start iotrace -f -k -Z -e trace=openat -o t.json -p "$python" 2>stderr
	tracer=$!
	wait_until grep -q -i attached stderr
	echo >&5
	wait "$tracer"
	frames_hold
}

@test "the site is the user's line, with the package or the standard library as via" {
	need "$PYTHON"
	"$PYTHON" -m venv --without-pip env
	shards=$(echo env/lib/python3*/site-packages)/shards
	mkdir "$shards"
	echo 'from .reader import load' >"$shards/__init__.py"
	echo 'import shards; shards.load()' >"$shards/__main__.py"
	cat >"$shards/reader.py" <<-'END'
		def load(): return read()
		def read(): return open("data").close()
	END
	cat >train.py <<-'END'
		import os, pathlib, shards
		shards.load()
		pathlib.Path("data").read_bytes()
		os.path.exists("data")
		os.stat("data")
	END
	touch data
	sites='map("\(.site.file | sub(".*/"; "")):\(.site.line) \(.via)") | join(", ")'
	iotrace -k -P data -e trace=%file -o t.json env/bin/python train.py
	same "$(calls t.json "unique_by(.site.line) | $sites")" \
		'train.py:2 shards.load, train.py:3 pathlib.read_bytes, train.py:4 os.path.exists, train.py:5 stat'
	# With no code of the user's, the package's own line is the best there is.
	iotrace -k -P data -e trace=openat -o t.json env/bin/python -m shards
	same "$(calls t.json "$sites")" 'reader.py:2 open'
}

two_faults() {
	need "$PYTHON"
	cat >app.py <<-'END'
		def first():
		    open("a", "a").close()
		def second():
		    open("b", "a").close()
		for _ in range(1000):
		    first()
		    second()
	END
}

@test "every output has Python frames, also from a stored trace" {
	two_faults
	need sqlite3
	iotrace -k -P a -e trace=openat -o t.iot -o live.json "$PYTHON" app.py
	iotrace replay -k -o t.json -o t.txt -o t.folded -o t.db t.iot
	same "$(calls t.json 'map(.site) | unique')" \
		"[{\"func\":\"first\",\"file\":\"$PWD/app.py\",\"line\":2,\"lang\":\"python\",\"addr\":0}]"
	same "$(calls t.json 'map(.stack) | unique')" "$(calls live.json 'map(.stack) | unique')"
	grep -q -x -F " > [python](first) $PWD/app.py:2" t.txt
	grep -q ';<module>;first;' t.folded
	same "$(sqlite3 t.db 'SELECT DISTINCT func, line, lang FROM frames WHERE lang NOT NULL ORDER BY 2')" \
		$'first|2|python\n<module>|6|python'
	same "$(sqlite3 t.db "SELECT DISTINCT value ->> 'lang' FROM stacks, json_each(stack) WHERE value ->> 'func' = 'first'")" python
}

@test "frames are appended to a database that has no column for their language" {
	two_faults
	need sqlite3
	iotrace -o t.db true
	sqlite3 t.db 'ALTER TABLE frames DROP COLUMN lang'
	iotrace -A -k -P a -e trace=openat -o t.db "$PYTHON" app.py
	same "$(sqlite3 t.db "SELECT DISTINCT lang FROM frames WHERE func = 'first'")" python
}

@test "a report names both lines of a script" {
	two_faults
	iotrace report -- "$PYTHON" app.py >report.txt 2>&1
	contains "$(cat report.txt)" 'first (app.py:2)'
	contains "$(cat report.txt)" 'second (app.py:4)'
}

@test "known stacks need no stop, in any thread" {
	[ "$(uname -m)" = x86_64 ] || skip "only x86_64 has a recorder"
	cat >app.py <<-'END'
		import os, threading
		def look():
		    for _ in range(1500):
		        os.stat("a")
		        os.stat("b")
		look()
		threading.Thread(target=look).start()
	END
	touch a b
	for python in "$PYTHON" "$(conda_python 39)" "$(conda_python 315)"; do
		need "$python"
		IOTRACE_FAST=1 iotrace -f -k --stats -o t.iot "$python" -S app.py 2>stats
		[ "$(sed -n 's/.* calls (\([0-9]*\)\..*without a stop/\1/p' stats)" -ge 85 ]
		iotrace replay -k -P a -P b -o t.json t.iot
		same "$(calls t.json 'group_by([.path, .site.line]) | map([(.[0].path | .[-1:]), .[0].site.line, length])')" \
			'[["a",4,3000],["b",5,3000]]'
		rm t.json
	done
}

@test "an unknown version gives native frames and one note" {
	need cc
	cat >future.c <<-'END'
		#include <unistd.h>
		const unsigned long Py_Version = 0x036300f0;
		char _PyRuntime[4096];
		void PyEval_EvalCode(void) { unlink("/trail/"); }
		int main(void) { fork(); PyEval_EvalCode(); }
	END
	cc -g -rdynamic -o future future.c
	iotrace -f -k -e trace=unlink,unlinkat -o t.json ./future 2>stderr
	same "$(calls t.json 'map(.site.func)')" '["PyEval_EvalCode","PyEval_EvalCode"]'
	same "$(grep -c 'native frames only' stderr)" 1
}

@test "a damaged code object gives native frames and one note" {
	need "$PYTHON"
	cat >app.py <<-'END'
		import ctypes, os
		def damaged():
		    kept, length.value = length.value, 1 << 40
		    os.access("/trail/", 0), os.access("/trail/", 0)
		    length.value = kept
		length = ctypes.c_long.from_address(id(damaged.__code__.co_linetable) + 16)
		damaged()
		os.access("/trail/", 0)
	END
	iotrace -k -P /trail -e trace=%file -o t.json "$PYTHON" app.py 2>stderr
	same "$(calls t.json 'map([.stack[] | select(.lang) | .line])')" '[[],[],[8]]'
	same "$(grep -c 'native frames only' stderr)" 1
}

@test "a C program's site is outside a shared libuv" {
	need cc
	echo 'int unlink(const char *); int uv_fs_unlink(void) { return unlink("/trail/") + 1; }' >uv.c
	echo 'int uv_fs_unlink(void); int main(void) { return uv_fs_unlink(); }' >app.c
	cc -g -shared -fPIC -o libuv.so.1 uv.c
	cc -g -o app app.c ./libuv.so.1
	iotrace -k -e trace=unlink,unlinkat -o t.json ./app
	same "$(calls t.json 'map([.site.func, .via])')" '[["main","uv_fs_unlink"]]'
}
