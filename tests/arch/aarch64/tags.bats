#!/usr/bin/env bats
# Pointers with a tag in the top byte.
load ../../common

@test "paths, buffers and iovecs are read through tagged pointers" {
	# With -z a call has one line, however long it takes.
	iotrace -z -o t.txt tagged
	sandboxed deny process_vm_readv iotrace -z -o peeked.txt tagged
	for text in "$(<t.txt)" "$(<peeked.txt)"; do
		contains "$text" '"tagged", O_RDWR|O_CREAT'
		contains "$text" '/tagged>, "one", 3)'
		contains "$text" '[{iov_base="two", iov_len=3}]'
		contains "$text" '"onetwo", 8, 0)'
	done
}

@test "an iovec behind a tagged pointer can be shortened" {
	iotrace -e inject=writev:short=1 -o /dev/null tagged
	same "$(<tagged)" onet
}
