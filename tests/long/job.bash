# does_its_job COMMAND...: the command is how to run iotrace, in the current directory.
does_its_job() {
	"$@" --fast --stats -k -o trace.bin dd if=/dev/zero of=out bs=1 count=20000 status=none 2>stats
	[ "$(uname -m)" != x86_64 ] || grep -E '\(9[0-9]\..*without a stop' stats
	same "$("$@" report --json trace.bin | jq -r '.findings[0].id')" small-writes
	"$@" report -o report.html trace.bin
	grep -q small-writes report.html
	contains "$("$@" replay -e write trace.bin | head -n 12)" "(__libc_start_main+"
}
