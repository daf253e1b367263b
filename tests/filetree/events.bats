#!/usr/bin/env bats
load ../common

# paths SCRIPT: runs it in app, and prints what it did to the paths below that.
paths() {
	(cd app && iotrace -f -o ../trace.bin -- sh -c "$1" >/dev/null)
	"$BUILD_DIR/tests/filetree/list_paths" trace.bin >paths.txt
	sed -n "s|^$(pwd -P)/app/||p" paths.txt | LC_ALL=C sort
}

@test "reads, changes, new names, removals and failed lookups are told apart" {
	mkdir app
	echo text | tee app/input app/log app/old app/seen >/dev/null
	same "$(paths 'cat input; echo more >>log; rm old; [ -e seen ]; [ -e absent ]; mkdir dir')" \
		"absent missing (gone)
dir created
input read
log changed
old removed (gone)"
}

@test "a write after a rename belongs to the new name" {
	mkdir app
	same "$(paths 'exec 3>draft; mv -T draft final; echo text >&3')" \
		"draft created removed (gone)
final created changed"
}

@test "a file that is read through a symbolic link has its real path" {
	mkdir -p app/real
	echo text >app/real/file
	ln -s real app/link
	same "$(paths 'cat link/file')" "real/file read"
}
