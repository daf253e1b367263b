#!/usr/bin/env bats
# Logs of other machines, logs with parts missing, and the commands that take them.
load ../common

setup() {
	common_setup
	need strace jq
	seq 500 >data
}

# query FILTER: jq's answer for the calls of ./log.
query() {
	iotrace replay -q --json -o out.json log 2>notes
	calls out.json "$1"
}

SEEK='lseek(9, 0, SEEK_CUR) = -1 EBADF (Bad file descriptor)'

# whole_log: writes ./log from the standard input, after calls that no -e of I/O would keep.
whole_log() {
	{ printf '%s\n' 'brk(NULL) = 0x1000' 'set_tid_address(0x1000) = 7' "$SEEK" && cat; } >log
}

READS='map(select(.name == "read" and (.path // "" | endswith("data"))) | [.offset, .bytes])'
DD=(dd if=data of=copy bs=100 skip=3 count=2 status=none)

@test "offsets are unknown where -e may have left out a seek" {
	strace -y -o log "${DD[@]}"
	same "$(query "$READS")" "[[300,100],[400,100]]"
	strace -y -e trace=openat,dup2,read,close -o log "${DD[@]}"
	same "$(query "$READS")" "[[null,100],[null,100]]"
	contains "$(iotrace report log 2>&1)" "offsets are left unknown"
}

@test "offsets are unknown in a log without a seek, unless --force vouches for it" {
	strace -e 'trace=!lseek' -o log "${DD[@]}"
	same "$(query "$READS")" "[[null,100],[null,100]]"
	contains "$(iotrace report log 2>&1)" "add --force if it is whole"
	strace -o log head -c 100 data >copy
	iotrace replay -q --force -o out.json log
	same "$(calls out.json "$READS")" "[[0,100]]"
}

@test "offsets are unknown after a lost line, or a seek that contradicts them" {
	for line in '"...", 5) = 5' 'lseek(3, 0, SEEK_CUR) = 7'; do
		whole_log <<-END
			open("/data", O_RDONLY) = 3
			read(3, "ab", 2) = 2
			$line
			read(3, "c", 1) = 1
		END
		same "$(query "$READS")" "[[0,2],[null,1]]"
	done
}

@test "an i386 log has its own calls and flags" {
	whole_log <<-'END'
		open("/data", O_RDONLY|O_LARGEFILE) = 3
		fstat64(3, {st_mode=S_IFREG|0644, st_size=6000000000, ...}) = 0
		_llseek(3, 5000000000, [5000000000], SEEK_SET) = 0
		read(3, "ab", 2) = 2
		pread64(3, "c", 1, 4294967297) = 1
		mmap2(NULL, 4096, PROT_READ, MAP_PRIVATE, 3, 0x2000) = 0xf7f00000
	END
	same "$(query 'map(select(.bytes and .op == "read") | [.arch, .offset, .bytes])')" '[["i386",5000000000,2],["i386",4294967297,1]]'
	text=$(iotrace replay -q log | sed 's|</data>||')
	contains "$text" "O_RDONLY|O_LARGEFILE"
	contains "$text" "_llseek(3, 5000000000, [5000000000], SEEK_SET)"
	contains "$text" "MAP_PRIVATE, 3, 0x2000)"
}

@test "an aarch64 log has its own flags" {
	cat >log <<-'END'
		openat(AT_FDCWD, "/lib/aarch64-linux-gnu/libc.so.6", O_RDONLY|O_CLOEXEC) = 3
		openat(AT_FDCWD, "/srv", O_RDONLY|O_DIRECTORY) = 4
		openat(AT_FDCWD, "/data", O_RDONLY|O_DIRECT) = 5
	END
	same "$(query '.[1:] | map([.arch, .args.flags, .kind])')" \
		'[["aarch64","O_RDONLY|O_DIRECTORY","dir"],["aarch64","O_RDONLY|O_DIRECT","file"]]'
}

@test "a restarted call moves its bytes once, and errors may be translated" {
	whole_log <<-'END'
		open("/data", O_RDONLY) = 3
		read(3, 0x7ffd0000, 2) = ? ERESTARTSYS (To be restarted if SA_RESTART is set)
		--- SIGALRM {si_signo=SIGALRM, si_code=SI_KERNEL} ---
		rt_sigreturn({mask=[]}) = 0
		read(3, "ab", 2) = 2
		restart_syscall(<... resuming interrupted poll ...>) = 0
		open("/a", O_RDONLY) = -1 ENOENT (Datei oder Verzeichnis nicht gefunden)
		open("/b", O_RDONLY) = -1 EACCES (Отказано в доступе)
	END
	same "$(query 'map(select(.name == "read" or .name == "open") | .errno // .error // .ret)')" '[3,"ERESTARTSYS",2,"ENOENT","EACCES"]'
	same "$(query "$READS | last")" "[0,2]"
	same "$(cat notes)" ""
}

@test "time goes on past midnight" {
	printf '%s close(3) = 0\n' 23:59:59.500000 00:00:00.500000 13:00:00.500000 00:00:01.500000 >log
	# shellcheck disable=SC2016 # jq's variable
	same "$(query '.[0].ts as $first | map((.ts - $first) / 1e9)')" "[0,1,46801,86402]"
}

@test "a log may be cut off at either end" {
	printf '%s\n' 'xyz", 9) = 9' 'write(1, "ab", 2) = 2' >log
	printf 'read(0, ' >>log
	same "$(query 'map([.name, .ret])')" '[["write",2],["read",null]]'
	contains "$(cat notes)" 'the first is log:1: xyz'
	contains "$(cat out.json)" '"type":"gap"'
}

@test "a line past the limit is refused" {
	{ echo 'close(3) = 0' && head -c 17M /dev/zero | tr '\0' x; } >log
	run -1 iotrace report log
	contains "$output" "16 MiB"
}

@test "without -y, a log has the offsets and bytes of our own trace" {
	iotrace -o own.json "${DD[@]}"
	strace -o log "${DD[@]}"
	filter='map(select(.bytes and (.path // "" | test("(data|copy)$"))) | [.name, (.path | split("/") | last), .offset, .bytes])'
	same "$(query "$filter | length")" 4
	same "$(query "$filter")" "$(calls own.json "$filter")"
}

@test "the frames of -k give a site" {
	cat >save.c <<-'END'
		#include <unistd.h>
		void save_record(void) { write(1, "x", 1); }
		int main(void) { save_record(); }
	END
	cc -w -O0 -o save save.c
	strace -k -e trace=write -o log ./save >copy
	contains "$(query 'map(.site)')" save_record
}

@test "compare, --info and the exports take a log" {
	need sqlite3
	strace -f -y -ttt -T -o log "${DD[@]}"
	count=$(grep -c ' read(' log)
	iotrace replay -q -o out.csv -o out.sqlite -o out.perfetto.json log
	same "$(sqlite3 :memory: '.import --csv out.csv c' "select count(*) from c where name = 'read'")" "$count"
	same "$(sqlite3 out.sqlite "select count(*) from calls where name = 'read'")" "$count"
	same "$(jq '[.traceEvents[] | select(.ph == "X" and (.name | startswith("read")))] | length' out.perfetto.json)" "$count"
	contains "$(iotrace replay --info log)" "dd if=data"
	strace -f -y -ttt -T -o other.log dd if=data of=copy bs=1 status=none
	contains "$(iotrace compare log other.log)" "200 B -> 1.8 KiB  copy"
}

@test "abbreviated fields and unknown names are not taken for 0" {
	whole_log <<-'END'
		open("/data", O_WRONLY|O_FUTURE) = 3
		fstat(3, {st_mode=S_IFREG|0644, st_size=9, ...}) = 0
		fcntl(3, F_FUTURE, 0) = 0
		write(0, "a", 1) = 1
	END
	same "$(query '[.[1].args.flags, .[2].args.statbuf, .[3].args.cmd, .[4].path]')" \
		'["O_WRONLY|?",{"st_mode":"S_IFREG|0644","st_size":9},"?",null]'
	iotrace replay -q -o saved.bin log
	contains "$(iotrace replay -q -v saved.bin)" "{st_mode=S_IFREG|0644, st_size=9, ...}"
}

@test "what the log lacks of an unfinished call is not taken for 0" {
	whole_log <<-'END'
		open("/data", O_RDONLY) = 3
		[pid 8] pread64(3,  <unfinished ...>
		[pid 9] splice(3, NULL,  <unfinished ...>
		[pid 10] wait4(-1,  <unfinished ...>
		[pid 11] recvfrom(4,  <unfinished ...>) = ?
		[pid 12] read(4,  <unfinished ...>
		[pid 12] <... read resumed>"", 0) = 0
	END
	iotrace replay -q -o saved.bin log
	for input in log saved.bin; do
		iotrace replay -q -e trace=all -o out.json "$input"
		same "$(calls out.json 'map(select(.tid > 7)) | sort_by(.tid) | .[] | [.args, .offset, .fd2]')" \
			'[{"fd":3},null,null]
[{"fd_in":3,"off_in":null},null,null]
[{"pid":-1},null,null]
[{"fd":4},null,null]
[{"fd":4,"buf":"","count":0},null,null]'
	done
}

@test "a log without durations says so in its verdict, and gives syncs no time each" {
	for i in $(seq 100 299); do
		printf '1700000000.%s000 %s\n' "$i" 'write(3</data/log>, "x", 1) = 1' "$i" 'fsync(3</data/log>) = 0'
	done >untimed.log
	iotrace report untimed.log >said
	contains "$(cat said)" "unknown: the log does not time its calls"
	contains "$(cat said)" sync-storm
	lacks "$(cat said)" "ns each"
}
