# Runs tests in an emulated machine. Source it after packages.bash, with $source_dir set.
# MACHINE is a folder with the machine's `init`, and the `plan` that says what to build and run.
: "${source_dir:?}" "${work:?}"

BOOT_SECONDS=3000
# With addresses that never change, QEMU translates each library once.
KERNEL_OPTIONS='quiet panic=-1 norandmaps nokaslr mitigations=off init_on_alloc=0'
KERNEL_OPTIONS+=' cryptomgr.notests audit=0 lsm=yama'
GUEST_PACKAGES=(libseccomp2 libunwind8 libdw1 libzstd1 libsqlite3-0 libncursesw6 libtinfo6 libcmocka0 liburing2 libaio1
	libutf8proc2 libc-bin busybox-static bash dash coreutils diffutils findutils grep sed mawk tar util-linux
	jq strace)

# fetch_kernel ARCHITECTURE FILE: the cloud kernel of the release that apt is set to.
fetch_kernel() {
	local package

	package=$(private_apt apt-cache depends "linux-image-cloud-$1" -o quiet=0 |
		sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
	(cd "$work" && private_apt apt-get download "$package")
	dpkg-deb --fsys-tarfile "$work/$package"_*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$2"
}

# archive DIRECTORY: prints it as an initramfs.
archive() {
	(cd "$1" && find . -print0 | cpio --quiet -0 -o -H newc -R 0:0)
}

# fetch_guest FILE [PACKAGE...]: the guest's own programs, as an initramfs.
fetch_guest() {
	unpack "$work/guest" "${GUEST_PACKAGES[@]}" "${@:2}"
	archive "$work/guest" >"$1"
}

# planned_programs MACHINE: those that its plan has built, as make names them.
planned_programs() {
	sed -n 's/^build //p' "$1/plan" | xargs printf 'tests/programs/%s\n'
}

# make_initramfs GUEST BUILD MACHINE [REGEX]: writes $work/initramfs, with the tests in /source and
# the programs in /build. REGEX replaces the plan's choice of tests.
make_initramfs() {
	local root=$work/root

	mkdir -p "$root"/{build,source}
	planned_programs "$3" | (cd "$2" && xargs cp --parents -t "$root/build" iotrace)
	cp -R "$source_dir/tests" "$root/source"
	cp "$3/init" "$3/plan" "$root"
	printf '%s\n' "${4:-}" >"$root/only"
	chmod -R a+rX "$root"
	archive "$root" | cat "$1" - >"$work/initramfs"
}

# boot_guest KERNEL CONSOLE PART QEMU...: runs that part of the plan, and prints the console.
boot_guest() {
	timeout --foreground "$BOOT_SECONDS" "${@:4}" -smp 1 -m 1024 \
		-nic none -display none -monitor none -serial stdio -no-reboot \
		-kernel "$1" -initrd "$work/initramfs" \
		-append "console=$2 $KERNEL_OPTIONS PART=$3" </dev/null | sed -u 's/\r$//'
}
