#!/usr/bin/env bats
load ../common

@test "ten million calls on 100,000 files make a page under 5 MB" {
	made_up_trace t.iot alpha many 10000000 100000 9
	iotrace report -o t.html t.iot
	[ "$(stat -c %s t.html)" -lt 5000000 ]
	same "$(sed -n '/id="data"/{n;p}' t.html | jq -c '[.totals[2], .tables[0].total]')" '[10000000,100000]'
}
