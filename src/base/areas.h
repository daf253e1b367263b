/* A process's mappings at one moment, from /proc/PID/maps. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

struct area {
	uint64_t start, end, offset;
	uint64_t device, inode;
	uint64_t header; /* where the file's first byte is mapped, or 0 */
	char *path;
	bool writable, executable, shared;
};

struct areas {
	struct buffer text; /* the paths point into it */
	struct area *items; /* by address */
	size_t count, capacity;
};

#define AUTO_AREAS CLEANUP(areas_deinit)

/* Fills a zeroed struct. False if the task is gone, or not dumpable. */
bool areas_read(struct areas *areas, pid_t tid);
void areas_deinit(struct areas *areas);
const struct area *areas_find(const struct areas *areas, uint64_t address);
