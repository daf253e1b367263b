# Shared by the tests of node. See tests/programs/node_stacks.js for how it states what is expected.

SCRIPT=$TESTS/programs/node_stacks.js

# use_node VERSION: sets $NODE.
use_node() {
	NODE=/opt/iotrace-tools/node$1/bin/node
	[ -x "$NODE" ] || cannot_run "node $1 is not installed"
	echo "node $1"
	rm -f accounts
}

# trace_node ARGUMENT...
trace_node() {
	rm -f accounts
	iotrace -f -k -e trace=access -o t.json "$@" 2>err
}

# accounts_hold COUNT: t.json has this many marked calls, and from `mark` outwards the JavaScript
# frames of each are those of Error.stack, in a stack that is whole.
accounts_hold() {
	# shellcheck disable=SC2016 # jq's variables
	same "$(jq -nc --slurpfile accounts accounts '
		($accounts | add) as $expected |
		[inputs | select(.type == "call" and (.path // "" | startswith("/trail/"))) |
			{path, cut: .stack_truncated, site: .site.func, found: (.stack |
				map(select(.lang == "javascript" and .file)) | .[map(.func) | index("mark"):] |
				map("\(.func) \(.file):\(.line)"))}] |
		length, (unique | map(.expected = $expected[.path] |
			select(.found != .expected or .cut or .site != "mark"))[:2][])' t.json)" "$1"
}

kinds_hold() {
	trace_node "$NODE" "$SCRIPT" kinds
	accounts_hold 18
	same "$(cat err)" ''
}

tiers_hold() {
	trace_node "$NODE" --allow-natives-syntax "$SCRIPT" tiers
	accounts_hold $(($1 > 22 ? 24 : 16))
	grep -q '"func":"inner"[^}]*"inlined":true' t.json
}

# reuse_holds ROUNDS FLAG...
reuse_holds() {
	trace_node --fast "$NODE" --expose-gc "${@:2}" "$SCRIPT" reuse "$1"
	accounts_hold $(($1 * 150))
}

pool_is_named() {
	echo 'require("fs").promises.writeFile("data", "x")' >app.js
	iotrace -f -k -P data -e trace=write -o t.json "$NODE" app.js
	same "$(calls t.json 'map(.site.func)')" "[\"(asynchronous call on node's thread pool)\"]"
}
