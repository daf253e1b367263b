#!/usr/bin/env bats
load ../common

# Each secret's name says where it is planted.
DATA=(BUFFERSECRET VECTORSECRET MESSAGESECRET OPTIONSECRET XATTRSECRET ARGUMENTSECRET CHILDSECRET ENVIRONMENTSECRET)
NAMES=(DIRSECRET FILESECRET LINKSECRET SOCKETSECRET TAGSECRET FUNCSECRET SCRIPTSECRET THREADSECRET 127.77.66.55)

setup() {
	common_setup
	need zstd sqlite3
	cat >SCRIPTSECRET.py <<-'END'
		import ctypes, os, socket, subprocess, sys
		def FUNCSECRET():
		    os.makedirs("DIRSECRET", exist_ok=True)
		    for _ in range(200):
		        with open("DIRSECRET/FILESECRET", "a") as file:
		            file.write("BUFFERSECRET")
		FUNCSECRET()
		ctypes.CDLL(None).prctl(15, b"THREADSECRET")
		fd = os.open("DIRSECRET/FILESECRET", os.O_RDWR)
		os.writev(fd, [b"a", b"VECTORSECRET"])
		os.preadv(fd, [bytearray(20)], 0)
		try:
		    os.setxattr(fd, "user.x", b"XATTRSECRET")
		except OSError:
		    pass
		os.symlink("LINKSECRET", "link"), os.readlink("link"), os.unlink("link"), os.listdir("DIRSECRET"), os.getcwd()
		for family, address in (socket.AF_UNIX, "SOCKETSECRET"), (socket.AF_INET, ("127.77.66.55", 0)):
		    with socket.socket(family, socket.SOCK_DGRAM) as own:
		        own.bind(address)
		        own.sendmsg([b"MESSAGESECRET"], [], 0, own.getsockname())
		        own.recvmsg(99)
		        own.connect(own.getsockname())
		        own.send(b"x")
		        try:
		            own.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"OPTIONSECRET")
		        except OSError:
		            pass
		os.unlink("SOCKETSECRET")
		subprocess.run(["true", "CHILDSECRET"])
	END
	RECORD=(-f -k -s 99 --tag TAGSECRET -E KEY=ENVIRONMENTSECRET /usr/bin/python3 -S SCRIPTSECRET.py ARGUMENTSECRET)
}

# everything TRACE: all that it holds, decompressed, and every output made of it.
everything() {
	/usr/bin/python3 - "$1" <<-'END'
		import subprocess, sys
		data = open(sys.argv[1], "rb").read()
		sys.stdout.buffer.write(data)
		for frame in data.split(b"\x28\xb5\x2f\xfd")[1:]:
		    sys.stdout.buffer.write(subprocess.run(["zstd", "-dcq"], input=b"\x28\xb5\x2f\xfd" + frame, capture_output=True).stdout)
	END
	iotrace replay -q -v -yy -s 999 "$1"
	iotrace replay --info "$1"
	rm -f all.sqlite
	iotrace replay -q -s 999 -o all.json -o all.csv -o all.sqlite -o all.perfetto.json -o all.folded "$1"
	iotrace report -o all.html "$1"
	iotrace report --json --processes "$1"
	cat all.*
}

# found FILE WORD...: those of the words that it holds.
found() {
	local file=$1 word
	shift
	for word; do
		! grep -q -a -F -- "$word" "$file" || echo "$word"
	done | paste -s -d ' '
}

totals() {
	iotrace report --json "$1" | jq -c '[.totals, .account, (.rows | map([.calls, .time, .bytes_read, .bytes_written, .activity]) | sort)]'
}

@test "--redact leaves no data, and --redact=names no name, on replay" {
	iotrace -o whole.bin "${RECORD[@]}"
	everything whole.bin >whole
	same "$(found whole "${DATA[@]}" "${NAMES[@]}")" "${DATA[*]} ${NAMES[*]}"

	iotrace replay --redact -o data.bin whole.bin
	everything data.bin >data
	same "$(found data "${DATA[@]}" "${NAMES[@]}")" "${NAMES[*]}"
	same "$(iotrace replay --info --json data.bin | jq -c '[.host, .redacted]')" '["","data"]'

	iotrace replay --redact=names -o names.bin whole.bin
	everything names.bin >names
	same "$(found names "${DATA[@]}" "${NAMES[@]}" "$(basename "$BATS_RUN_TMPDIR")")" ""
	contains "$(iotrace replay --info names.bin)" "names are replaced"

	same "$(totals data.bin)" "$(totals whole.bin)"
	same "$(totals names.bin)" "$(totals whole.bin)"
	same "$(iotrace report --json names.bin | jq -c '.findings[0] | [.id, .site.line]')" '["reopen",5]'
}

@test "--redact works while recording, for every output" {
	iotrace --redact=names -o names.bin -o live.json -o live.txt "${RECORD[@]}"
	{ everything names.bin && cat live.*; } >names
	same "$(found names "${DATA[@]}" "${NAMES[@]}")" ""
	iotrace report --redact -o live.html -E KEY=ENVIRONMENTSECRET -- /usr/bin/python3 -S SCRIPTSECRET.py ARGUMENTSECRET
	same "$(found live.html "${DATA[@]}")" ""
}

@test "-s narrows a trace that is written from another" {
	iotrace -o whole.bin "${RECORD[@]}"
	iotrace replay -s 0 -o clean.bin whole.bin
	everything clean.bin >clean
	same "$(found clean BUFFERSECRET VECTORSECRET MESSAGESECRET XATTRSECRET FILESECRET)" FILESECRET

	iotrace replay -s 6 -o short.bin whole.bin
	same "$(iotrace replay -q -s 99 -e trace=%read,%write,execve short.bin)" \
		"$(iotrace replay -q -s 6 -e trace=%read,%write,execve whole.bin)"
	iotrace replay -o copy.bin whole.bin
	same "$(iotrace replay -s 99 copy.bin)" "$(iotrace replay -s 99 whole.bin)"
}

@test "--no-stacks hides stacks, also from a trace that is written" {
	iotrace -o whole.bin "${RECORD[@]}"
	contains "$(iotrace replay -s 0 whole.bin)" FUNCSECRET
	lacks "$(iotrace replay -s 0 --no-stacks whole.bin)" FUNCSECRET
	iotrace replay -s 12 --no-stacks -o flat.bin whole.bin
	everything flat.bin >flat
	same "$(found flat FUNCSECRET BUFFERSECRET)" BUFFERSECRET
}

@test "a probe's strings go, also where a span has made a tag of them" {
	cat >probe.c <<-'END'
		#include <sys/sdt.h>
		#include <unistd.h>
		int main(void) {
			const char *volatile query = "PROBESECRET";
			DTRACE_PROBE1(app, begin, query);
			access("file", F_OK);
			DTRACE_PROBE1(app, end, query);
		}
	END
	cc -O2 -o probe probe.c
	iotrace --span 'app:begin(str),end' -o whole.bin ./probe
	everything whole.bin >whole
	same "$(found whole PROBESECRET)" PROBESECRET
	iotrace replay --redact -o data.bin whole.bin
	everything data.bin >data
	same "$(found data PROBESECRET)" ""
}

@test "a title, standard error and the arguments in a log of strace go too" {
	need strace
	# shellcheck disable=SC2016 # for the inner shell
	script='echo "error: $0" >&2; exec -a db://user:TITLESECRET@host /bin/true'
	iotrace -f -s 99 -o whole.bin bash -c "$script" ERRORSECRET 2>/dev/null
	strace -f -v -s 99 -o whole.log -E KEY=ENVIRONMENTSECRET bash -c "$script" ERRORSECRET 2>/dev/null
	for input in whole.bin whole.log; do
		everything "$input" >whole
		same "$(found whole TITLESECRET ERRORSECRET)" "TITLESECRET ERRORSECRET"
		iotrace replay --redact -o data.bin "$input"
		everything data.bin >data
		same "$(found data TITLESECRET ERRORSECRET ENVIRONMENTSECRET)" ""
	done
}

@test "--redact keeps a socket's switches and sizes, and no other option of four bytes" {
	cat >options.py <<-'END'
		import socket
		own = socket.socket()
		own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
		own.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8192)
		for level, option, value in ((socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"eth7"),
		                             (socket.IPPROTO_IP, socket.IP_MULTICAST_IF, b"\x7f\1\2\3"),
		                             (socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno"), (279, 1, b"key!")):
		    try:
		        own.setsockopt(level, option, value)
		    except OSError:
		        pass
		own.getsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, 4)
	END
	iotrace -e trace=setsockopt,getsockopt -o whole.bin -o whole.json /usr/bin/python3 -S options.py
	iotrace replay --redact -o data.json whole.bin
	kept='map(.args.optval | scalars)'
	same "$(calls whole.json "$kept | length")" 7
	same "$(calls data.json "$kept")" '[1,8192]'
}
