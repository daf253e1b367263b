#include "analyze/arena.h"

#include <obstack.h>
#include <string.h>

enum { CHUNK_SIZE = 256 * 1024 };

void *arena_alloc(struct arena *arena, size_t size)
{
	if (!arena->stack) {
		arena->stack = NEW(struct obstack);
		obstack_specify_allocation(arena->stack, CHUNK_SIZE, 0, xmalloc, free);
	}
	return memset(obstack_alloc(arena->stack, (int)size), 0, size);
}

void arena_deinit(struct arena *arena)
{
	if (arena->stack)
		obstack_free(arena->stack, NULL);
	free(TAKE(arena->stack));
}
