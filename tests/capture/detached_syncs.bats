#!/usr/bin/env bats
# With only syncs selected, --fast -p does not follow fds, and still gives each sync its true path.
# shellcheck disable=SC2034 # detached.bash reads OPTIONS
load ../common
load detached

# synced TRACE: each sync's thread and file, as hot_paths prints them.
synced() {
	calls "$1" '.[] | "\(.comm) \(.path)\(if .deleted then " (deleted)" else "" end)"'
}

@test "a sync has its file's path after renames, unlinks and the reuse of its fd" {
	OPTIONS=(-e trace=%sync)
	same_attached 95 hot_paths syncs
	diff fast.output <(synced fast.json)
}

@test "a saved trace of syncs gives the files that stops give" {
	OPTIONS=(-e trace=%sync)
	for way in no-fast fast; do
		rm -rf run && mkdir run
		PLACE=run TRACE=$way.bin attached_run "--$way" hot_paths syncs
		iotrace report -o "$way.json" "$way.bin"
	done
	diff <(jq -c '.rows | map([.key, .calls]) | sort[]' no-fast.json) \
		<(jq -c '.rows | map([.key, .calls]) | sort[]' fast.json)
	contains "$(jq '.rows[].key' fast.json)" "$PWD/run/hard"
}

@test "syncs have their paths in and beside an io_uring that comes later" {
	local ended=0
	mkdir untraced
	(cd untraced && rings files >account) || ended=$?
	[ "$ended" != 77 ] || cannot_run "this kernel lacks io_uring"
	OPTIONS=(-e trace=%sync)
	attached_run --fast rings files
	same "$(calls trace.json 'map(select(.async) | [.name, .path])')" \
		"[[\"fsync\",\"$PWD/a\"],[\"fdatasync\",\"$PWD/a\"]]"
	same_attached 50 hot_paths ring
	diff fast.output <(synced fast.json)
}
