# Loaded by every bats file. Each test runs in an empty directory of its own,
# with iotrace and the test programs on PATH.
bats_require_minimum_version 1.5.0

TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
SOURCE_DIR=$(dirname "$TESTS")
PROGRAMS=$BUILD_DIR/tests/programs
PATH=$BUILD_DIR:$PROGRAMS:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
export TESTS SOURCE_DIR PROGRAMS PATH LC_ALL=C.UTF-8

# The engine of the tests that name none. With "eager", call sites are patched at first sight.
case ${IOTRACE_TEST_ENGINE:-} in
'') unset IOTRACE_FAST ;;
stops) export IOTRACE_FAST=0 ;;
eager) export IOTRACE_FAST=eager ;;
*)
	echo "IOTRACE_TEST_ENGINE cannot be '$IOTRACE_TEST_ENGINE'; choose stops or eager" >&2
	exit 1
	;;
esac

common_setup() {
	mkdir "$BATS_TEST_TMPDIR/work"
	cd -P "$BATS_TEST_TMPDIR/work" || return
	export HOME=$BATS_TEST_TMPDIR
	unset XDG_CACHE_HOME
	STARTED=()
}

common_teardown() {
	[ "${#STARTED[@]}" = 0 ] || kill -KILL "${STARTED[@]}" 2>/dev/null || true
}

setup() { common_setup; }
teardown() { common_teardown; }

# start COMMAND...: runs it in the background, as $!, until the test ends.
start() {
	"$@" <&0 3>&- &
	STARTED+=("$!")
}

# cannot_run REASON: skips the test; in CI, where everything is installed, fails it.
cannot_run() {
	if [ -n "${CI:-}" ]; then
		echo "cannot run: $1" >&2
		return 1
	fi
	skip "$1"
}

# need PROGRAM...
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || cannot_run "$program is not installed"
	done
}

# wait_until COMMAND...: returns when it succeeds. The test's timeout bounds the wait.
wait_until() {
	until "$@"; do sleep 0.02; done
}

# same ACTUAL EXPECTED
same() {
	[ "$1" = "$2" ] && return
	printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
	return 1
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
	return 1
}

# lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] && return
	printf 'expected not to find: %s\nin: %s\n' "$2" "$1" >&2
	return 1
}

# calls FILE JQ: applies JQ to the list of calls in a JSON trace.
calls() {
	jq -crs "map(select(.type == \"call\")) | $2" "$1"
}

# cc32 ARGUMENT...: compiles for i386. Only gcc-multilib, which conflicts with the
# aarch64 compiler, would put the kernel's headers on the path.
cc32() {
	cc -m32 -D_GNU_SOURCE -idirafter /usr/include/x86_64-linux-gnu "$@"
}
