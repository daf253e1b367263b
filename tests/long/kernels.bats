#!/usr/bin/env bats
# The build runs on the x86 kernels of Debian 11 and 12, in QEMU. kernels/plan chooses the tests.
load ../common

MACHINE=$TESTS/long/kernels

# use_packages DIRECTORY [CODENAME]: of the machine's own release by default.
use_packages() {
	work=$1 source_dir=${SOURCE_DIR:?}
	# shellcheck source=scripts/packages.bash
	source "$SOURCE_DIR/scripts/packages.bash"
	# shellcheck source=scripts/emulator.bash
	source "$SOURCE_DIR/scripts/emulator.bash"
	write_apt_config amd64
	[ $# = 1 ] || use_release "$2"
	private_apt apt-get update
}

setup_file() {
	[ "$(uname -m)" = x86_64 ] || return 0
	use_packages "$BATS_FILE_TMPDIR"
	fetch_guest "$BATS_FILE_TMPDIR/guest.cpio" '?name(^libcapstone[0-9]+$)' python3-minimal \
		libpython3-stdlib libgcc-s1
}

# passes_on CODENAME VERSION
passes_on() {
	[ "$(uname -m)" = x86_64 ] || skip "the machine runs this build's own programs"
	need qemu-system-x86_64 cpio
	use_packages "$PWD" "$1"
	fetch_kernel amd64 kernel
	make_initramfs "$BATS_FILE_TMPDIR/guest.cpio" "$BUILD_DIR" "$MACHINE"
	boot_guest kernel ttyS0 "$2" qemu-system-x86_64 -cpu max | tee console
	grep -qx finished console
	grep -q '^ok ' console
	same "$(grep '^not ok ' console)" ""
}

@test "the tests of capture pass on Linux 5.10" {
	passes_on bullseye 5.10
}

@test "the tests of capture pass on Linux 6.1" {
	passes_on bookworm 6.1
}
