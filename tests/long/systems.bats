#!/usr/bin/env bats
# The sources build with the oldest headers and the other C library that users have.
load ../common

# Debian 11's headers, those of Linux 5.10 and elfutils 0.183.
OLD_PACKAGES=(linux-libc-dev libdw-dev libelf-dev)

setup_file() {
	[ "$(uname -m)" = x86_64 ] || return 0
	work=$BATS_FILE_TMPDIR
	# shellcheck source=scripts/packages.bash
	source "$SOURCE_DIR/scripts/packages.bash"
	write_apt_config amd64
	use_release bullseye
	private_apt apt-get update
	cd "$work" || return
	private_apt apt-get download "${OLD_PACKAGES[@]}"
	for package in *.deb; do
		dpkg-deb -x "$package" old
	done
}

# configure COMPILER [ARGUMENT...]: the other libraries stay this machine's.
configure() {
	local old=$BATS_FILE_TMPDIR/old/usr/include

	[ "$(uname -m)" = x86_64 ] || skip "it has the folder names of x86_64"
	"$(realpath --relative-to=. "$SOURCE_DIR")/configure" -q --disable-dependency-tracking \
		CC="$1 -isystem $old -isystem $old/x86_64-linux-gnu -idirafter /usr/include -idirafter /usr/include/x86_64-linux-gnu" \
		"${@:2}"
}

@test "it builds against glibc 2.28 and Linux 5.10, and does its job" {
	local root=/opt/iotrace-tools/glibc228/x86_64-conda-linux-gnu/sysroot

	[ -d "$root" ] || cannot_run "glibc 2.28 is not installed"
	configure "gcc --sysroot=$root" \
		LDFLAGS="-B$root/usr/lib64 -L$root/usr/lib64 -L/usr/lib/x86_64-linux-gnu -Wl,--allow-shlib-undefined"
	make -s -k -j2 V=0 CFLAGS=-Werror | sed '/^  [A-Z]\+  /d'
	same "$(objdump -T iotrace | grep -cE 'GLIBC_2\.(29|[3-9][0-9])')" 0
	./iotrace -k -o trace.bin dd if=/dev/zero of=out bs=1 count=20000 status=none
	same "$(./iotrace report --json trace.bin | jq -r '.findings[0].id')" small-writes
	contains "$(./iotrace replay -e write trace.bin | head -n 3)" "libc.so.6("
}

# Debian has the other libraries only for glibc, so the program cannot be linked.
@test "every source file compiles against musl" {
	need musl-gcc
	configure musl-gcc ac_cv_lib_iberty_cplus_demangle=yes
	make -s -k -j2 V=0 CFLAGS=-Werror iotrace_LINK='touch $@; :'
	[ -e iotrace ]
}
