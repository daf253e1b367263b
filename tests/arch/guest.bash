# For the first process of an emulated machine, which scripts/emulator.bash boots. PART, from
# the kernel's command line, names the part of /plan to run. TAP's result lines go to the
# console, and last "finished".
export PATH=/build:/build/tests/programs:/usr/bin:/usr/sbin BUILD_DIR=/build CI=1

prepare() {
	mkdir -p /proc /sys /tmp
	busybox mount -t proc none /proc
	busybox mount -t sysfs none /sys
	busybox mount -t devtmpfs none /dev
	busybox mount -t tmpfs none /tmp
	ln -s /proc/self/fd /dev/fd
	ln -s mawk /usr/bin/awk
	for tool in gzip mount pgrep; do
		ln -s busybox "/usr/bin/$tool"
	done
	busybox ip link set lo up
	echo 'nobody:x:65534:65534::/tmp:/bin/sh' >/etc/passwd
	cd /source/tests || exit
}

as_user() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@" </dev/null
}

run_part() {
	local only part pattern choice file

	only=$(</only)
	while read -r part pattern choice; do
		[ "$part" = "$1" ] || continue
		for file in $pattern; do
			as_user arch/run-bats "$file" "${only:-$choice}" "${only:+optional}"
		done
	done </plan
}

finish() {
	echo finished
	busybox poweroff -f
}
