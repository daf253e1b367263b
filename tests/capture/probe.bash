# Checks that hold for every build of tests/programs/probed.c.

# fired NAME [JQ]: applies JQ to the list of that probe's events in t.json, or lists their arguments.
fired() {
	jq -crs --arg name "$1" "map(select(.type == \"probe\" and .name == \$name)) | ${2:-map(.args)}" t.json
}

# tag_of NAME: the tag of the call that mark() made.
tag_of() {
	marks t.json "$1" '.[0].tag'
}

# gives_arguments PROGRAM
gives_arguments() {
	iotrace -o t.json --usdt 'test:[vp]*' "$1" values
	same "$(fired values)" '[[-3,65535,-70000,1099511627776,-5,6,2,-2,9,10,11,12]]'
	same "$(fired places)" '[[20,30,null]]'
}

# keeps_sigtrap PROGRAM [OPTION...]
keeps_sigtrap() {
	local program=$1
	shift
	same "$("$program" blocked-trap)" 2
	same "$(iotrace "$@" -o t.json --usdt test:tick "$program" blocked-trap)" 2
	same "$(fired tick '[length, (.[:6] | map(.args[0]))]')" '[56,[1,2,3,5,6,7]]'
}
