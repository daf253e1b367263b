#!/usr/bin/env bats
load ../common
load stacks

@test "JIT files that belong to another user are ignored with one warning each" {
	[ "$(id -u)" = 0 ] || cannot_run 'only root can give a file away'
	# shellcheck disable=SC2016 # for the traced shell
	map=$(iotrace -q -k -e trace=unlink,unlinkat -o t.json stacks_jit \
		shell 'touch jit-$PPID.dump && chown nobody jit-$PPID.dump' code 0 map 0 name \
		shell 'chown nobody $MAP' load 0 name flush call 0 call 0 2>err)
	rm "$map"
	same "$(calls t.json '.[-2:] | map(.stack[2].func)')" '[null,null]'
	same "$(grep -c 'belongs to another user' err) $(wc -l <err)" '2 2'
}
