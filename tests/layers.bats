#!/usr/bin/env bats
# The folders of src/ may use each other only as docs/architecture.md says, and no modules in a circle.

load common

# may_use FOLDER: besides itself. A folder that is not named here counts as the one above it.
may_use() {
	local events="base syscalls event"
	local core="$events model tracee unwind capture/core"

	case $1 in
	syscalls | base) ;;
	event) echo base syscalls ;;
	model | filetree | store | print | export) echo "$events" ;;
	tracee | import) echo "$events model" ;;
	unwind) echo "$events model tracee" ;;
	analyze | execute) echo "$events filetree" ;;
	report | redact) echo "$events filetree analyze" ;;
	capture/core) echo "$core" ;;
	capture/stops | capture/stacks | capture/inject) echo "$core" ;;
	capture/async | capture/probe | capture/account) echo "$core capture/stacks" ;;
	capture/diagnosis) echo "$core capture/stacks capture/account" ;;
	capture/recorder/resident) echo base tracee ;;
	capture/recorder) echo "$core capture/stops capture/stacks capture/recorder/resident" ;;
	capture/detached/resident) echo capture/recorder capture/recorder/resident ;;
	capture/detached)
		echo "$core capture/stops capture/recorder capture/recorder/resident capture/detached/resident"
		;;
	capture/session) echo "$core capture/stops capture/detached" ;;
	cli) echo "$core capture/session capture/probe store import redact print filetree analyze report export execute" ;;
	*) return 1 ;;
	esac
}

# includes ROOT: prints "FILE HEADER" for each include of the project's own, both without src/.
includes() {
	(cd "$1" && grep -r -E --include='*.[chS]' --include='*.def' --exclude-dir=node_modules \
		'^\s*#\s*include\s*"[^"]*/' src syscalls) | sed -E 's|^src/||; s|:[^"]*"(src/)?([^"]*)".*| \2|'
}

# layer_of FOLDER: sets $layer to the nearest folder that the table has, or else to the topmost.
layer_of() {
	layer=$1
	while [[ $layer == */* ]] && ! may_use "$layer" >/dev/null; do
		layer=${layer%/*}
	done
}

# violations ROOT: prints each pair of folders whose includes go against the layers.
violations() {
	local folder used layer allowed

	while read -r folder used; do
		layer_of "$folder"
		folder=$layer
		layer_of "$used"
		allowed=$(may_use "$folder") || echo "$folder is not in the table"
		[[ " $folder $allowed " == *" $layer "* ]] || echo "$folder includes $layer"
	done < <(includes "$1" | sed -E 's|/[^/ ]* | |; s|/[^/ ]*$||' | sort -u)
}

# symbol_uses OBJECT...: prints "USER OWNER" for each symbol that one of them takes from another.
symbol_uses() {
	nm -A -g "$@" | awk '{ sub(/:.*/, "", $1) }
		$(NF - 1) == "U" { uses[$1 " " $NF] } $(NF - 1) != "U" { owner[$NF] = $1 }
		END { for (use in uses) { split(use, part); if (part[2] in owner) print part[1], owner[part[2]] } }'
}

# circles: reads pairs of files, and prints the modules that use each other in a circle.
# A module is a name's .c, .h and .o together.
circles() {
	{ sed -E 's/\.[cho]( |$)/\1/g' | tsort 2>&1 >/dev/null || true; } | sed '/contains a loop/d; s/^tsort: //'
}

@test "no include goes against the layers" {
	[ -f "$SOURCE_DIR/src/event/event.h" ]
	same "$(violations "$SOURCE_DIR")" ""
}

@test "no modules include or call each other in a circle" {
	local objects
	cd "$BUILD_DIR/src"
	mapfile -t objects < <(cd "$SOURCE_DIR/src" && find . -name '*.c' -printf '%P\n' | sed 's/c$/o/' |
		while read -r object; do [ ! -f "$BUILD_DIR/src/$object" ] || echo "$object"; done)
	[ "${#objects[@]}" -gt 100 ]
	same "$({ includes "$SOURCE_DIR" && symbol_uses "${objects[@]}"; } | circles)" ""
}

@test "only src/tracee calls ptrace" {
	cd "$SOURCE_DIR/src"
	same "$(grep -r -l -E --include='*.[ch]' '\bptrace\([^2]' . | cut -d/ -f2 | sort -u)" tracee
}

@test "no struct tag is defined twice" {
	same "$(grep -r -h -o -E --include='*.[ch]' '^struct \w+ \{' "$SOURCE_DIR/src" | sort | uniq -d)" ""
}

@test "an include against the layers is noticed" {
	mkdir -p src/print src/base src/capture/core src/report/html syscalls
	echo '#include "capture/session/capture.h"' >src/print/a.c
	echo '#include "../event/event.h"' >src/base/b.h
	echo '#include "capture/stops/loop.h"' >src/capture/core/c.c
	echo '#include "analyze/rules/d.h"' >src/report/html/fine.c
	same "$(violations . | sort)" "base includes ..
capture/core includes capture/stops
print includes capture/session"
}

@test "a circle is noticed, also where it runs through a call" {
	mkdir -p src/base syscalls
	echo 'void b(void);' >src/base/b.h
	printf '#include "base/b.h"\nvoid a(void) { b(); }\n' >src/base/a.c
	echo 'void a(void); void b(void) { a(); }' >src/base/b.c
	(cd src && cc -I. -c -o base/a.o base/a.c && cc -c -o base/b.o base/b.c)
	same "$(includes . | circles)" ""
	same "$({ includes . && cd src && symbol_uses base/*.o; } | circles | sort)" "base/a
base/b"
}
