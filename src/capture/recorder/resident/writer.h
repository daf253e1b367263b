/* What the parts of the recorder have in common. They run inside the tracee, without libc. */
#pragma once

#include "capture/recorder/resident/shared.h"

#define REGION ((struct shared_memory *)REGION_BASE)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

typedef uint64_t loose_word __attribute__((aligned(1), may_alias));

/* A system call that the filter lets through. */
long own_call(long a, long b, long c, long d, long e, long number);

/* A record in the making. */
struct record_writer {
	struct lane *lane;
	uint8_t *next;
	uint64_t data_left;
	uint64_t cycles;
	struct fd_entry *renewed; /* whose name had expired, and is in the record; or NULL */
	bool wants_outputs;
	bool proven;	      /* the kernel has just read or filled what is being copied */
	uint64_t probed_page; /* the last that the kernel has vouched for */
};

static inline void copy_bytes(void *target, const void *source, uint64_t size)
{
	const uint8_t *from = source;
	uint8_t *to = target;
	uint64_t done = 0;

	for (; done + 8 <= size; done += 8)
		*(loose_word *)(to + done) = *(const loose_word *)(from + done);
	for (; done < size; done++)
		to[done] = from[done];
}

static inline uint8_t *chunk_data(const struct record_writer *writer)
{
	return writer->next + sizeof(struct chunk);
}

static inline void end_chunk(struct record_writer *writer, uint64_t address, uint64_t size)
{
	*(struct chunk *)writer->next = (struct chunk){address, size};
	writer->next += sizeof(struct chunk) + (size + 7) / 8 * 8;
}

/* NULL for an fd beyond the table, and for a negative one. */
static inline struct fd_entry *entry_of(uint64_t fd)
{
	return (uint32_t)fd < FD_STATES ? &REGION->fds[(uint32_t)fd] : NULL;
}

static inline void set_entry(uint64_t fd, struct fd_entry value)
{
	struct fd_entry *entry = entry_of(fd);

	value.movers = 0;
	if (entry)
		*entry = value;
}
