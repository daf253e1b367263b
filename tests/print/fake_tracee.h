/* A tracee for unit tests: one block of memory with nothing mapped around it. */
#pragma once

#include "model/fetch.h"

enum { FAKE_BASE = 0x10000, FAKE_SIZE = 8192 };

struct fake_tracee {
	struct memory memory;
	size_t reads, bytes_read;
	uint8_t bytes[FAKE_SIZE];
};

static inline size_t fake_read(struct memory *memory, uint64_t address, void *into, size_t size)
{
	struct fake_tracee *tracee = container_of(memory, struct fake_tracee, memory);
	uint64_t offset = address - FAKE_BASE;

	tracee->reads++;
	if (offset >= FAKE_SIZE)
		return 0;
	size = MIN(size, FAKE_SIZE - offset);
	memcpy(into, tracee->bytes + offset, size);
	tracee->bytes_read += size;
	return size;
}

/* Returns the address. */
static inline uint64_t fake_place(struct fake_tracee *tracee, size_t offset, const void *data,
				  size_t size)
{
	memcpy(tracee->bytes + offset, data, size);
	return FAKE_BASE + offset;
}
