#!/usr/bin/env bats
# The folders of src/ may include each other only as docs/architecture.md says.

load common

# may_use FOLDER: besides itself.
may_use() {
	case $1 in
	syscalls | base) ;;
	event) echo base syscalls ;;
	model) echo base syscalls event ;;
	tracee) echo base syscalls event model ;;
	unwind) echo base syscalls event tracee ;;
	store | print | analyze | export | execute) echo base syscalls event ;;
	capture) echo base syscalls event model tracee unwind ;;
	cli) echo base syscalls event model tracee unwind capture store print analyze export execute ;;
	*) return 1 ;;
	esac
}

# violations ROOT: prints each include that goes against the layers.
violations() {
	local file folder used allowed

	while IFS=: read -r file used; do
		folder=${file#src/}
		folder=${folder%%/*}
		allowed=$(may_use "$folder") || echo "$file: $folder is not in the table"
		[[ " $folder $allowed " == *" $used "* ]] || echo "$file includes $used"
	done < <(
		cd "$1" &&
			grep -r -E --include='*.[chS]' --include='*.def' --exclude-dir=node_modules \
				'^\s*#\s*include\s*"[^"]*/' src syscalls |
			sed -E 's|:[^"]*"(src/)?([^/]*)/.*|:\2|' | awk '!seen[$0]++'
	)
}

@test "no include goes against the layers" {
	[ -f "$SOURCE_DIR/src/event/event.h" ]
	same "$(violations "$SOURCE_DIR")" ""
}

@test "an include against the layers is noticed" {
	mkdir -p src/print src/base syscalls
	echo '#include "capture/session/capture.h"' >src/print/a.c
	echo '#include "../event/event.h"' >src/base/b.h
	echo '#include "event/event.h"' >src/print/fine.c
	same "$(violations . | sort)" "src/base/b.h includes ..
src/print/a.c includes capture"
}
