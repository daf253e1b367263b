#!/usr/bin/env bats
# What worked with the first release gives the same results now. That release is built from git.
load ../common

FIRST_RELEASE=689f4a1c8e3eebf56dda791d9e67474c2e156a0c

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	need git autoreconf
	git -c safe.directory='*' -C "$SOURCE_DIR" archive -o "$PWD/first.tar" "$FIRST_RELEASE" ||
		cannot_run "the checkout lacks the first release"
	tar -xf first.tar
	autoreconf -i && ./configure -q --disable-dependency-tracking CFLAGS=-O0 && make -s -j2 >/dev/null
}

setup() {
	common_setup
	FIRST=$BATS_FILE_TMPDIR
	cp "$FIRST/tests/programs/logger.c" app.c
	cc -g -o app app.c
}

record() {
	"$FIRST/iotrace" -f -k -yy -e trace=all -o first.bin \
		sh -c "common_calls; ./app; rings files; tar cf man.tar -C '$FIRST' man" >/dev/null
}

# The first release showed the times of a statx that the kernel had not filled.
without_corrections() { grep -v statx; }

# shape: each key of the JSON on standard input, with its type.
shape() {
	jq -r 'paths as $path | getpath($path) | select(. != null) |
		"\($path | map(strings) | join(".")) \(type)"' | sort -u
}

@test "its trace replays as the same lines and exports" {
	record
	for options in '' '-tt -T -yy -v' -c --json '--format csv' '--format folded' '--format perfetto'; do
		# shellcheck disable=SC2086 # several words
		"$FIRST/iotrace" replay $options first.bin >expected && iotrace replay $options first.bin >actual
		[ -s expected ]
		diff <(without_corrections <expected) <(without_corrections <actual)
	done
	"$FIRST/iotrace" replay -o expected.db first.bin
	iotrace replay -o actual.db first.bin
	diff <(sqlite3 -header expected.db 'select * from calls' | without_corrections) \
		<(sqlite3 -header actual.db 'select * from calls' | without_corrections)
}

@test "its trace has the same totals and findings, under the same keys" {
	record
	"$FIRST/iotrace" report --json first.bin >expected
	iotrace report --json first.bin >actual
	same "$(comm -23 <(shape <expected) <(shape <actual))" ""
	same "$(jq -s '.[0].totals as $first | .[1].totals | . + $first == .' expected actual)" true
	contains "$(jq -c '.findings | map(.id)' expected)" small-writes
	same "$(jq -sc 'map(.findings | map(.id)) | .[0] - .[1]' expected actual)" '[]'
}

@test "a live run prints the same lines" {
	echo hello >file
	for program in "$FIRST/iotrace" iotrace; do
		"$program" -P "$PWD/file" -P "$PWD/copy" dd if=file of=copy bs=2 status=none 2>lines
		[ -e expected ] || mv lines expected
	done
	grep -q '^write(1<.*/copy>, "he", 2)' expected
	diff expected lines
}

@test "its own tests of its documented commands, filters and exports pass" {
	mkdir build
	ln -s "$BUILD_DIR/iotrace" "$BUILD_DIR/tests" build
	local bats=(env -i PATH="$PATH" CI="${CI:-}" BUILD_DIR="$PWD/build" /usr/bin/bats)

	"${bats[@]}" "$FIRST"/tests/cli/{examples,filters,strace}.bats 3>&-
	# Its other test would miss the newer columns on its page.
	"${bats[@]}" --filter 'SQLite|DuckDB' "$FIRST/tests/export/queries.bats" 3>&-
}
