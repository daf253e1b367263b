#!/usr/bin/env bats
# Perf maps and jitdumps, as written step by step by tests/programs/stacks_jit.c.
load ../common
load stacks

# jit STEP...
jit() {
	local map
	map=$(iotrace -q -k -e trace=unlink,unlinkat -o t.json -o t.iot -o t.folded stacks_jit "$@" 2>err)
	rm -f "$map"
}

# live: the JIT frame of each call, as it was known at the time.
live() {
	calls t.json 'map(select(.path | startswith("/jit/")) | .stack[2].func // "?") | join(" ")'
}

# final: ... and as it was known in the end.
final() {
	local call
	for call in $(calls t.json '.[].path | select(startswith("/jit/"))'); do
		iotrace replay --format folded -P "$call" t.iot | sed -E 's/.*;enter_jit;([^;]*);callback.*/\1/; s/_\[j\]$//; s/.*0x.*|\[unknown.*/?/'
	done | paste -sd' '
}

@test "in a perf map, later lines win" {
	jit code 0 code 1 map 0 old map 1 other call 0 call 1 code 0 map 0 new call 0 call 1
	same "$(live)" 'old other new other'
	same "$(final)" 'old other new other'
	same "$(cat err)" ''
}

@test "unwinding goes through a trampoline like Python's, whose name holds a file" {
	jit frameless 0 map 0 py::load:/srv/app.py call 0
	same "$(calls t.json 'last | [.stack[2].func, .stack[2].file, .stack[3].func, .stack_truncated]')" \
		'["load","/srv/app.py","enter_jit",null]'
}

@test "a half-written line counts when it is whole" {
	jit code 0 map-text '%s first' call 0 map-text $'_second\n' call 0
	same "$(live)" '? first_second'
	same "$(final)" 'first_second first_second'
}

@test "a perf map that is written last names earlier calls, live and in replay" {
	jit code 0 call 0 map 0 late
	same "$(final)" late
	same "$(iotrace replay --format folded t.iot)" "$(cat t.folded)"
}

@test "a late name is not given to code that had the address before" {
	jit code 0 call 0 code 0 call 0 map 0 second
	same "$(final)" '? second'
}

@test "a perf map that is written anew is read anew" {
	jit code 0 code 1 map 0 one call 0 map-anew map 1 a_longer_name map 0 two call 0 call 1
	same "$(live)" 'one two a_longer_name'
}

@test "a perf map from an earlier process with the same id is not used" {
	# shellcheck disable=SC2016 # for the traced shell
	jit code 0 map 0 stale shell 'touch -d "1 hour ago" $MAP' call 0
	same "$(final)" '?'
}

@test "a malformed perf map is ignored with one warning" {
	jit code 0 map-text $'rubbish\n' map 0 name call 0 map-text $'more\n' call 0
	same "$(live)" '? ?'
	same "$(grep -c 'ignoring /tmp/perf-.*START SIZE NAME' err) $(wc -l <err)" '1 1'
}

@test "bad lines in a good perf map are skipped with one warning" {
	jit code 0 map 1 other map-text $'rest of a name\n' map 0 name call 0 map-text $'more\n' call 0
	same "$(live)" 'name name'
	same "$(grep -c 'ignoring the lines' err) $(wc -l <err)" '1 1'
}

@test "a FIFO in place of the perf map is ignored with one warning" {
	# shellcheck disable=SC2016 # for the traced shell
	jit code 0 shell 'mkfifo $MAP' call 0 call 0
	same "$(grep -c 'not a regular file' err) $(wc -l <err)" '1 1'
}

@test "the perf map is found in the process's own /tmp, under its own id" {
	unshare -Urm true || cannot_run 'user namespaces are not allowed'
	cp "$PROGRAMS/stacks_jit" .
	map=$(trace unshare -Urmpf sh -c 'mount -t tmpfs tmpfs /tmp && exec ./stacks_jit code 0 map 0 inside call 0')
	same "$map" /tmp/perf-1.map
	same "$(live)" inside
}

@test "a jitdump gives names and lines, and follows moves and reuse" {
	jit code 0 load 0 first flush call 0 move 0 1 code 0 load 0 second flush call 1 call 0
	same "$(live)" 'first first second'
	same "$(final)" 'first first second'
	same "$(calls t.json '.[-3:] | map(.stack[2] | "\(.file):\(.line)")')" \
		'["first.src:7","first.src:7","second.src:7"]'
}

@test "a buffered jitdump names each call by the code that was there at its time" {
	jit code 0 load 0 first call 0 code 0 load 0 second call 0 move 0 1 call 1 code 0 load 0 third
	same "$(live)" '? ? ?'
	same "$(final)" 'first second second'
}

@test "a name is withheld or put right when the jitdump lags behind" {
	jit code 0 code 1 load 0 first load 1 stale flush call 0 \
		code 0 load 0 second call 0 code 1 load 1 fresh call 1
	[[ $(live) == 'first '* ]]
	# Twice a second a waiting site is given a name for the meantime, by an event of its own.
	# shellcheck disable=SC2016 # jq's variable
	jq -es '.[:map(.type == "call" and .path == "/jit/2") | index(true) + 1] | last.stack[2] as $frame |
		$frame.late_id and ($frame.func == null or any(.type == "name" and .late_id == $frame.late_id))' t.json
	same "$(final)" 'first second fresh'
}

@test "a malformed jitdump is ignored with one warning" {
	jit code 0 dump-text 'this is no jitdump' flush call 0 load 0 name flush call 0
	same "$(live)" '? ?'
	same "$(grep -c 'ignoring .*jit-.*not a jitdump' err) $(wc -l <err)" '1 1'
}

@test "a bad record leaves the names before it, until their code is replaced" {
	jit code 0 load 0 name dump-text 'not a record, but as long as one' flush call 0 call 0 \
		code 0 load 0 unread flush call 0
	same "$(final)" 'name name ?'
	same "$(grep -c 'ignoring the rest of .*jit-.*malformed' err) $(wc -l <err)" '1 1'
}

@test "all of V8's tiers give a function one name, and not the line where it starts" {
	for mark in '~' '^' + '*' "+'" "*'" o+ 'o*'; do
		steps+=(code 0 map 0 "JS:${mark}open /srv/app.js:3:17" call 0)
	done
	jit "${steps[@]}"
	same "$(calls t.json '.[-8:] | map(.stack[2] | [.func, .file, .line]) | unique')" \
		'[["open","/srv/app.js",null]]'
}

@test "V8's lines count though it misstates their size, but not for optimised code" {
	cat >dump.py <<-'END'
		import glob, os, struct, sys, time
		start = int(open(os.environ['MAP']).read().split()[0], 16)
		def record(kind, body, error=0):
		    return struct.pack('<IIQ', kind, 16 + len(body) + error, time.monotonic_ns()) + body
		def code(at, name, line, error):
		    lines = struct.pack('<QQQII', at, 1, at + 64, line, 1) + b'/app.js\0'
		    load = struct.pack('<5Q', 0, at, at, 64, 0) + name + b' /app.js:1:1\0'
		    return record(2, lines, error) + record(0, load)
		with open(glob.glob('jit-*.dump')[0], 'wb') as dump:
		    dump.write(struct.pack('<6I2Q', 0x4a695444, 1, 40, 0, 0xdeadbeef, 0, 0, 0))
		    dump.write(code(start, b'JS:^short', 5, -7) + code(start + 64, b'JS:^long', 6, 9))
		    dump.write(code(start + 128, b'JS:o*inlining', 930, 0))
	END
	jit code 0 code 1 code 2 map 0 start dump-text '' shell 'python3 dump.py' call 0 call 1 call 2
	same "$(calls t.json '.[-3:] | map(.stack[2] | [.func, .line])')" \
		'[["short",5],["long",6],["inlining",null]]'
	same "$(cat err)" ''
}
