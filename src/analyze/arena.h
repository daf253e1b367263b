/*
 * Memory that is freed all at once. What is kept for each file comes from here:
 * on the heap it would lie between a reader's short-lived objects, and so make
 * every allocation of theirs a cache miss. Zero-initialise it.
 */
#pragma once

#include "base/util.h"

struct arena {
	struct obstack *stack;
};

/* Zeroed. */
void *arena_alloc(struct arena *arena, size_t size) NEVER_NULL;
void arena_deinit(struct arena *arena);
