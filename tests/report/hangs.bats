#!/usr/bin/env bats
# The report names each blocked thread and its other side. The programs say who that is.
load ../common

id_of() {
	awk -v side="$1" '$1 == side { print $2 }' sides
}

# sleeps_in PID PATTERN: a thread of it sleeps in a kernel function of that name.
sleeps_in() {
	grep -q -s -E "$2" /proc/"$1"/task/*/wchan
}

# all_asleep PID THREADS
all_asleep() {
	[ "$(cat /proc/"$1"/task/*/status | grep -c -E $'^State:\t[SD]')" = "$2" ]
}

# hang LINES THREADS ARGUMENT...: starts `stuck` as $STUCK, and waits until it has told all and sleeps.
hang() {
	: >sides
	start stuck "${@:3}" >sides
	STUCK=$!
	wait_until awk -v lines="$1" 'END { exit NR != lines }' sides
	wait_until all_asleep "$STUCK" "$2"
}

# look ARGUMENT...: writes r.txt, r.json and t.bin.
look() {
	iotrace report --duration 0.3s -o r.txt -o r.json -o t.bin "$@" 2>notes
}

text() {
	tr -s ' \n' '  ' <r.txt
}

blocked() {
	jq -cr ".blocked | $1" r.json
}

@test "the other end of a pipe or a local socket is named, and who shares the near end is not" {
	for way in "3 pipe read" "3 pipe write" "3 unix read" "4 tcp read" "3 unix poll" "4 tcp epoll"; do
		read -r lines kind call <<<"$way"
		hang "$lines" 1 "$kind" "$call"
		look -p "$STUCK"
		same "$way $(blocked 'map([.pid, .holder.comm, (.holders | map(.pid))])')" \
			"$way [[$STUCK,\"stuck\",[$(id_of other)]]]"
		contains "$(blocked '.[0].call')" "$call"
		contains "$(blocked '.[0].site.file')" stuck.c
		contains "$(text)" "stuck (pid $(id_of other))"
		lacks "$(jq -r .verdict r.json)" "not an I/O problem"
		[ "$kind" != tcp ] || contains "$(text)" "->127.0.0.1:$(id_of port)"
		wait_until all_asleep "$STUCK" 1
	done
}

@test "a server that waits for a client is idle, and a program that retries a lock is not" {
	need python3 sqlite3
	start python3 -c '
import select, socket, sqlite3
database = sqlite3.connect("a.db")
database.execute("begin exclusive")
server = socket.socket(socket.AF_UNIX)
server.bind("server")
server.listen()
select.select([server], [], [])'
	wait_until test -S server
	wait_until sleeps_in "$!" 'poll|select'
	look -p "$!"
	same "$(jq .account.peer r.json)" 0
	run ! iotrace report -o r.json -- sqlite3 a.db '.timeout 700' 'create table t(x)'
	contains "$(jq -r .verdict r.json)" "in retries for a lock on a.db"
}

@test "the holder of a byte's lock is named, and the holder of another byte's is not" {
	for kind in posix ofd; do
		mkdir "$kind" && cd "$kind"
		hang 3 1 "$kind"
		wait_until sleeps_in "$STUCK" 'lk|lock'
		look -p "$STUCK"
		same "$(blocked 'map([.call, .path, .site.func, (.holders | map(.pid)), .deadlock])')" \
			"[[\"fcntl\",\"$PWD/locked\",\"lock_byte\",[$(id_of other)],false]]"
		cd ..
	done
}

@test "a flock's holder is the process that has it now, not the one that took it" {
	need flock
	start sh -c 'exec 9>lock; flock 9; exec sleep 100'
	holder=$!
	wait_until grep -q -x sleep "/proc/$holder/comm"
	start flock lock true
	waiter=$!
	wait_until sleeps_in "$waiter" 'lock'
	look -p "$waiter"
	same "$(blocked 'map([.tid, .call, .path, .holder])')" \
		"[[$waiter,\"flock\",\"$PWD/lock\",{\"pid\":$holder,\"comm\":\"sleep\"}]]"
	same "$(blocked '.[0].dur > 0')" true
	contains "$(text)" "the lock is held by sleep (pid $holder)"
	lacks "$(text)" deadlock
}

@test "a circle of file locks is a deadlock, also through a process that is not traced" {
	need python3
	cat >cross.py <<-'EOF'
		import fcntl, os, sys, time
		own, other = open(sys.argv[1], "w"), open(sys.argv[2], "w")
		fcntl.flock(own, fcntl.LOCK_EX)
		os.mkdir(sys.argv[1] + ".held")
		while not os.path.exists(sys.argv[2] + ".held"):
		    time.sleep(0.01)
		fcntl.flock(other, fcntl.LOCK_EX)
	EOF
	start python3 cross.py a b
	first=$!
	start python3 cross.py b a
	second=$!
	wait_until sleeps_in "$first" '^(f?lock)'
	wait_until sleeps_in "$second" '^(f?lock)'
	look -p "$first"
	same "$(blocked 'map([.pid, .holder.pid, .deadlock]) | sort')" \
		"$(jq -cn "[[$first,$second,true],[$second,$first,true]] | sort")"
	same "$(blocked "map(select(.pid == $first).site.line)")" "[7]"
	contains "$(text)" "Verdict deadlock: 2 threads wait for each other"
}

# The two threads of `stuck circle` name each other, and main waits for one without being in the circle.
check_circle() {
	same "$(blocked 'map(select(.deadlock) | [.tid, .holder.tid, .call, .site.func]) | sort')" \
		"$(jq -cn "[[$(id_of first),$(id_of second)],[$(id_of second),$(id_of first)]] |
			map(. + [\"futex\",\"take_both\"]) | sort")"
	same "$(blocked 'map(select(.deadlock | not) | .tid)')" "[$(id_of main)]"
	contains "$(text)" "Verdict deadlock"
	contains "$(jq -r .verdict r.json)" deadlock
}

@test "a circle of mutexes is a deadlock with its stacks, and the saved trace says the same" {
	hang 3 3 circle
	look -p "$STUCK"
	check_circle
	same "$(iotrace report t.bin)" "$(cat r.txt)"
	same "$(iotrace report --json t.bin)" "$(cat r.json)"
	wait_until all_asleep "$STUCK" 3
}

@test "a command that hangs is explained when it is interrupted" {
	start iotrace report -o r.txt -o r.json --interval 0.5s -- stuck circle >sides
	tracer=$!
	wait_until awk '/^\[/ { count++ } END { exit count < 3 }' r.txt 2>/dev/null
	kill -TERM "$(id_of main)"
	wait "$tracer" || same "$?" 143
	check_circle
}

@test "equal stacks are told once, and a queue for a mutex is no deadlock" {
	hang 1 6 queue
	look -p "$STUCK"
	same "$(blocked 'map(select(.call == "futex") | [.holder.tid, .deadlock]) | [length, unique]')" \
		"[5,[[$STUCK,false]]]"
	contains "$(text)" "5 threads like"
	same "$(grep -c queue_up r.txt)" 1
}

@test "the child that is waited for is named" {
	hang 3 1 child
	look -p "$STUCK"
	same "$(blocked 'map([.call, .site.func, (.holders | map(.pid))])')" \
		"[[\"waitid\",\"wait_for_child\",[$(id_of other)]]]"
}

@test "a process in state D is counted, and shown with its wait channel" {
	hang 2 1 vfork
	look -p "$STUCK"
	same "$(jq .processes r.json) $(blocked 'map([.state, .wchan, .holder.pid])')" \
		"1 [[\"D\",\"$(cat "/proc/$STUCK/wchan")\",$(id_of other)]]"
	contains "$(text)" "state D"
}

@test "a command that ends by itself has no blocked threads" {
	iotrace report -o r.json -- sh -c 'sleep 0.2 | cat'
	same "$(blocked .) $(jq 'has("open_files")' r.json)" "[] false"
}

@test "-p lists the fds against the limit, and deleted files with their sizes" {
	start bash -c 'ulimit -n 50; exec 7>gone; head -c 3145728 /dev/zero >&7; rm gone; exec sleep 100'
	holder=$!
	wait_until sleeps_in "$holder" nanosleep
	kill -STOP "$holder"
	wait_until grep -q $'^State:\tT' "/proc/$holder/status"
	look -p "$holder"
	fds=$(cd "/proc/$holder/fd" && printf '%s\n' * | sort -n | paste -s -d ,)
	same "$(jq -c '.open_files | map(.fd)' r.json)" "[$fds]"
	same "$(jq -c '.open_files[] | select(.fd == 7) | [.pid, .path, .size, .deleted]' r.json)" \
		"[$holder,\"$PWD/gone\",3145728,true]"
	contains "$(text)" "of a limit of 50"
	contains "$(text)" "3 MiB gone (pid $holder, fd 7)"
	contains "$(text)" "is stopped by a signal"
}

@test "the row of a deleted file has the mark" {
	iotrace report -o r.txt -o r.json --by file -- sh -c 'exec 7>gone 8>kept; rm gone; echo x >&7; echo x >&8'
	same "$(jq -c '.rows | map(select(.deleted).key)' r.json)" "[\"$PWD/gone\"]"
	contains "$(text)" "gone (deleted)"
}

@test "--duration frees a started command while the reader stalls, and the reader still gets all" {
	local mode reader
	for mode in --seccomp --no-seccomp; do
		rm -f go pipe finished
		mkfifo go pipe
		start sh -c '{ cat go; cat >t.json; } <pipe'
		reader=$!
		# Its events are many times what a pipe and the recorder hold.
		# shellcheck disable=SC2016,SC2086
		start iotrace ${mode#--seccomp} --duration 300ms --json -o pipe \
			sh -c 'for i in $(seq 3000); do echo >/dev/null; done; /bin/true; : >finished'
		wait_until test -e finished
		: >go
		wait "$!"
		wait "$reader"
		same "$(jq -s 'map(select(.type == "end")) | length' t.json)" 1
	done
}

@test "--duration frees a command while the reader of a binary trace or of a report stalls" {
	local way reader
	for way in '--format binary -s 4096' 'report --format html'; do
		rm -f go pipe finished
		mkfifo go pipe
		start sh -c "{ cat go; cat >seen; } <pipe"
		reader=$!
		# Random data fills the pipe even when compressed, and so does a page.
		# shellcheck disable=SC2086
		start iotrace $way -f --duration 300ms -o pipe -- sh -c \
			'dd if=/dev/urandom of=/dev/null bs=4k count=9000 status=none
			sleep 0.5; : >finished'
		wait_until test -e finished
		: >go
		wait "$!"
		wait "$reader"
		[ -e t.bin ] || mv seen t.bin
	done
	same "$(iotrace replay --json t.bin | jq -s 'map(select(.type == "end")) | length')" 1
	contains "$(tail -n 1 seen)" '</html>'
}

@test "the open of a FIFO says which end is missing" {
	mkfifo in out
	start cat in
	wait_until sleeps_in "$!" 'wait_for_partner|fifo_open'
	look -p "$!"
	contains "$(text)" "no writer can be seen"
	start dd if=/dev/null of=out
	wait_until sleeps_in "$!" 'wait_for_partner|fifo_open'
	look -p "$!"
	contains "$(text)" "no reader can be seen"
}
