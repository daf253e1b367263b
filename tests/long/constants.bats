#!/usr/bin/env bats
# The tables of syscalls/, held to the newest kernel headers that Debian has.

load ../common

@test "every constant of Debian's newest kernel headers has its name and value" {
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
	need gcc apt-get
	work=$PWD
	# shellcheck source=scripts/packages.bash
	source "$SOURCE_DIR/scripts/packages.bash"
	write_apt_config amd64
	use_release sid
	private_apt apt-get update
	unpack "$work/root" linux-libc-dev
	export KERNEL_HEADERS=$work/root/usr/include
	"$BUILD_DIR/tests/event/dump_tables" >tables
	/usr/bin/python3 -B "$TESTS/event/unnamed_constants.py" <tables >unnamed
	same "$(cat unnamed)" ""
	/usr/bin/python3 -B "$TESTS/event/check_tables.py" headers x86_64 <tables
}
