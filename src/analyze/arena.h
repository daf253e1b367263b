/*
 * Memory that is freed all at once. What is kept for each file comes from here:
 * on the heap it would lie between a reader's short-lived objects, and so make
 * every allocation of theirs a cache miss. Zero-initialise it.
 */
#pragma once

#include "base/util.h"

enum { ARENA_UNIT = 64, ARENA_MAX_UNITS = 32 };

struct arena {
	struct arena_chunk *chunks;
	void *spare[ARENA_MAX_UNITS + 1]; /* lists of returned blocks, by size */
};

/* Zeroed. */
void *arena_alloc(struct arena *arena, size_t size) NEVER_NULL;
/* Lets a block be used again, if its size is a multiple of ARENA_UNIT. */
void arena_return(struct arena *arena, void *block, size_t size);
void arena_deinit(struct arena *arena);
