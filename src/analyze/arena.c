#include "analyze/arena.h"

#include <obstack.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_CHUNK = 256 * 1024, HUGE_PAGE = 2 * 1024 * 1024 };

/* A large arena is visited at random, and in small pages it would overflow the TLB. */
static void *allocate_chunk(size_t size)
{
	void *chunk;

	if (size < HUGE_PAGE)
		return xmalloc(size);
	if (posix_memalign(&chunk, HUGE_PAGE, size) != 0)
		out_of_memory();
	(void)madvise(chunk, size, MADV_HUGEPAGE);
	return chunk;
}

/* 0, whose list stays empty, for a size that is not kept. */
static size_t size_class(size_t size)
{
	return size % ARENA_UNIT == 0 && size / ARENA_UNIT <= ARENA_MAX_UNITS ? size / ARENA_UNIT
									      : 0;
}

/* glibc's obstack_alloc() aligns by adding to a null pointer. */
__attribute__((no_sanitize("pointer-overflow"))) void *arena_alloc(struct arena *arena, size_t size)
{
	void **spare = &arena->spare[size_class(size)];
	void *block = *spare;

	if (!arena->stack) {
		arena->stack = NEW(struct obstack);
		obstack_specify_allocation(arena->stack, FIRST_CHUNK, 0, allocate_chunk, free);
		obstack_chunk_size(arena->stack) = 4 * HUGE_PAGE;
	}
	if (block)
		*spare = *(void **)block;
	else
		block = obstack_alloc(arena->stack, (int)size);
	return memset(block, 0, size);
}

void arena_return(struct arena *arena, void *block, size_t size)
{
	void **spare = &arena->spare[size_class(size)];

	if (size_class(size)) {
		*(void **)block = *spare;
		*spare = block;
	}
}

void arena_deinit(struct arena *arena)
{
	if (arena->stack)
		obstack_free(arena->stack, NULL);
	free(arena->stack);
	*arena = (struct arena){0};
}
