/* Several ranges of a tracee's memory with one system call. */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

/* Returns how many bytes were read, in order. memory_read() may still be able to read the rest. */
size_t memory_read_batch(pid_t tid, const struct iovec *from, const struct iovec *into,
			 size_t count);
