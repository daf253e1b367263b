/* A process's mappings at one moment, from /proc/PID/maps. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

struct mapping {
	uint64_t start, end, offset;
	uint64_t device, inode;
	uint64_t header; /* where the file's first byte is mapped, or 0 */
	char *path;
	bool writable, executable, shared;
};

struct mappings {
	struct buffer text;    /* the paths point into it */
	struct mapping *items; /* by address */
	size_t count, capacity;
};

#define AUTO_MAPPINGS CLEANUP(mappings_deinit)

/* Fills a zeroed struct. False if the task is gone, or not dumpable. */
bool mappings_read(struct mappings *mappings, pid_t tid);
void mappings_deinit(struct mappings *mappings);

/* The index of the first mapping that ends after the address; `count` if there is none. */
size_t mappings_position(const struct mappings *mappings, uint64_t address);
/* The mapping that holds the address, or NULL. */
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
