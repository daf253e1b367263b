#!/usr/bin/env bats
# Counts stay exact among many threads, processes and fds.
load ../common
load alike

# writers KIND COUNT: the number of writes to ./data, and of the tasks and fds that made them.
writers() {
	iotrace -f -e trace=pwrite64 -o t.json crowd "$1" "$2" 0
	marks t.json data '[length, (map([.tid, .fd]) | unique | length)]'
}

@test "every call of 2,000 threads is counted" {
	same "$(writers threads 2000)" '[2000,2000]'
}

@test "every call of 1,000 short-lived processes is counted" {
	same "$(writers processes 1000)" '[1000,1000]'
}

@test "every one of 4,000 fds is known, past a low limit on iotrace's own" {
	ulimit -Sn 64
	same "$(writers fds 4000)" '[4000,4000]'
}

@test "every call of 100 processes that stay alive is counted" {
	iotrace -f -e trace=pwrite64 -o t.json growth live-start 100
	same "$(marks t.json data '[length, (map(.tid) | unique | length)]')" '[10000,100]'
}
