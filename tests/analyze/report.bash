# Shared by the tests of report and compare.

# report ARGUMENT...: a live report, in report.json.
report() {
	iotrace report -o report.json "$@" >/dev/null
}

# field JQ
field() {
	jq -cr "$1" report.json
}

# The findings' ids in order. A busy machine can make any call slow, so slow-call is left out.
ids() {
	field '[.findings[].id | select(. != "slow-call")] | join(" ")'
}

# row KEY JQ
row() {
	jq -cr --arg key "$1" ".rows[] | select(.key == \$key) | $2" report.json
}
