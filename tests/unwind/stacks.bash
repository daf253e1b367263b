# Shared by the tests of stacks. See tests/programs/trail.h for how programs state what is expected.

# trace COMMAND...: records the stack of each unlink in t.json.
trace() {
	iotrace -f -k -e trace=unlink,unlinkat -o t.json "$@"
}

# trails_hold COUNT: t.json has this many marked calls, and each has a whole stack whose frames
# in the program's sources are exactly the functions and lines that the program named.
trails_hold() {
	same "$(calls t.json '
		def own: .file // "" | test("/stacks(_plugin)?[.]c$");
		def place: "\(.func):\(.line)";
		def found: [(.stack | map(select(own) | place)), (.site | place), .via, .stack_truncated];
		def expected: .path | split("/")[2:] | [., .[0], "unlink", null];
		map(select(.path // "" | startswith("/trail/"))) |
		length, (.[] | select(found != expected) | {found: found, expected: expected})')" "$1"
}

# build OUTPUT COMPILER FLAG...: compiles stacks.c.
build() {
	need "$2"
	"${@:2}" -D_GNU_SOURCE -pthread -rdynamic -o "$1" "$TESTS/programs/stacks.c"
}

# build_plugin OUTPUT FLAG...
build_plugin() {
	gcc -O2 -g -shared -fPIC "${@:2}" -o "$1" "$TESTS/programs/stacks_plugin.c"
}

# line_of FILE TEXT: the number of the first line that holds it.
line_of() {
	grep -n -m1 -F -- "$2" "$1" | cut -d: -f1
}

# vias_hold PROGRAM: each call of the stdio mode names the function that the program called.
vias_hold() {
	iotrace -k -o t.json "$1" stdio
	# shellcheck disable=SC2016 # jq's variable
	same "$(calls t.json 'map(select(.path // "" | startswith("'"$PWD"'")) | .via) |
		reduce .[] as $via ([]; if .[-1] == $via then . else . + [$via] end) | join(" ")')" \
		'fopen fprintf fflush fwrite fclose fopen fgets opendir readdir closedir fopen fputc exit'
}
