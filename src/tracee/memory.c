#include "tracee/memory.h"

#include "tracee/registers.h"
#include "tracee/transfer.h"

size_t memory_read(pid_t tid, uint64_t address, void *into, size_t size)
{
	return tracee_read(tid, untagged_address(address), into, size);
}

uint64_t memory_read_word(pid_t tid, uint64_t address, size_t width)
{
	uint64_t word = 0;

	return memory_read(tid, address, &word, width) == width ? word : 0;
}

bool memory_write(pid_t tid, uint64_t address, const void *data, size_t size)
{
	return tracee_write(tid, untagged_address(address), data, size);
}
