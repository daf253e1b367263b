#!/usr/bin/env bats
# The sources build without a warning, and do their job, on the other systems that users have.
load ../common
load job

BUILD_PACKAGES=(make pkg-config libc6-dev libseccomp-dev libunwind-dev libdw-dev libelf-dev
	libzstd-dev libsqlite3-dev libiberty-dev uthash-dev libncurses-dev libutf8proc-dev
	libcapstone-dev bash dash coreutils diffutils findutils grep sed mawk)
# Debian 11's headers, those of Linux 5.10 and elfutils 0.183.
OLD_PACKAGES=(linux-libc-dev libdw-dev libelf-dev)
OPTIONS=(-q --disable-dependency-tracking)

setup() {
	common_setup
	[ "$(uname -m)" = x86_64 ] || skip "it has the folder names of x86_64"
	work=$BATS_TEST_TMPDIR
	# shellcheck source=scripts/packages.bash
	source "$SOURCE_DIR/scripts/packages.bash"
	write_apt_config amd64
}

# inside COMMAND...: runs it in the unpacked release, in the same directory.
inside() {
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare -Urm sh -ec 'root=$1 sources=$2; shift 2
		for folder in /proc /dev /sys "$PWD"; do
			mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder"
		done
		mkdir -p "$root/source" "$root/tmp" && mount --rbind "$sources" "$root/source"
		LC_ALL=C TMPDIR=/tmp exec unshare --root="$root" --wd="$PWD" "$@"' sh "$work/root" "$SOURCE_DIR" "$@"
}

# works_on CODENAME COMPILER
works_on() {
	unshare -Urm true || cannot_run "user namespaces are not allowed"
	use_release "$1"
	private_apt apt-get update
	unpack "$work/root" "$2" "${BUILD_PACKAGES[@]}"
	ln -s mawk "$work/root/usr/bin/awk"
	inside /source/configure "${OPTIONS[@]}" CC="$2"
	inside make -s -k -j2 V=0 CFLAGS='-O2 -Werror' >/dev/null
	does_its_job inside ./iotrace
}

# build_with_old_headers COMPILER [MAKE-ARGUMENT...]: the other libraries stay this machine's.
build_with_old_headers() {
	local old=$work/old/usr/include package

	use_release bullseye
	private_apt apt-get update
	private_apt apt-get download "${OLD_PACKAGES[@]}"
	for package in *.deb; do
		dpkg-deb -x "$package" "$work/old"
	done
	"$(realpath --relative-to=. "$SOURCE_DIR")/configure" "${OPTIONS[@]}" \
		CC="$1 -isystem $old -isystem $old/x86_64-linux-gnu -idirafter /usr/include -idirafter /usr/include/x86_64-linux-gnu"
	make -s -k -j2 V=0 CFLAGS=-Werror "${@:2}" >/dev/null
}

@test "it builds and works on Debian 11" {
	works_on bullseye gcc
}

@test "it builds and works on Debian 13" {
	works_on trixie gcc
}

@test "it builds and works on Debian's unstable, with gcc 16" {
	works_on sid gcc-16
}

@test "it builds and works against glibc 2.28 and Linux 5.10" {
	local root=/opt/iotrace-tools/glibc228/x86_64-conda-linux-gnu/sysroot

	[ -d "$root" ] || cannot_run "glibc 2.28 is not installed"
	LDFLAGS="-B$root/usr/lib64 -L$root/usr/lib64 -L/usr/lib/x86_64-linux-gnu -Wl,--allow-shlib-undefined" \
		build_with_old_headers "gcc --sysroot=$root"
	same "$(objdump -T iotrace | grep -cE 'GLIBC_2\.(29|[3-9][0-9])')" 0
	does_its_job ./iotrace
}

# Debian has the other libraries only for glibc. Those that every run needs are linked from their
# archives, and the rest cannot be loaded, so there are no stacks and no recorder.
@test "it builds and works against musl" {
	local archives=(/usr/lib/x86_64-linux-gnu/lib{seccomp,zstd,utf8proc,iberty}.a)

	need musl-gcc
	musl-gcc -c "$TESTS/long/glibc_names.c"
	ac_cv_lib_iberty_cplus_demangle=yes \
		build_with_old_headers musl-gcc LIBRARIES_USED="${archives[*]} glibc_names.o"
	contains "$(readelf -l iotrace)" ld-musl
	./iotrace -o trace.bin dd if=/dev/zero of=out bs=1 count=20000 status=none
	same "$(./iotrace report --json trace.bin | jq -r '.findings[0].id')" small-writes
}
