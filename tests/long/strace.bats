#!/usr/bin/env bats
# --format strace, held to Debian 13's strace.

load ../common
load ../print/exact

setup_file() {
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
	need apt-get
	work=$BATS_FILE_TMPDIR
	# shellcheck source=scripts/packages.bash
	source "$SOURCE_DIR/scripts/packages.bash"
	write_apt_config amd64
	use_release trixie
	private_apt apt-get update
	unpack "$work/root" strace
}

setup() {
	local root=$BATS_FILE_TMPDIR/root
	local libraries=$root/usr/lib/x86_64-linux-gnu

	common_setup
	# shellcheck disable=SC2034 # exact.bash reads it
	STRACE=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$root/usr/bin/strace")
	make_project
}

@test "tar" {
	tar_is_exact
	tar_is_exact -y
}

@test "git" {
	git_is_exact
	git_is_exact -y
}

@test "a parallel build" {
	build_is_exact
}

@test "a threaded program" {
	threads_are_exact
	threads_are_exact -y
}
