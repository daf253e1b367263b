#include "tracee/memory_batch.h"

size_t memory_read_batch(pid_t tid, const struct iovec *from, const struct iovec *into,
			 size_t count)
{
	ssize_t size = process_vm_readv(tid, into, count, from, count, 0);

	return size > 0 ? (size_t)size : 0;
}
