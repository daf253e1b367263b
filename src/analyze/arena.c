#include "analyze/arena.h"

#include <string.h>
#include <sys/mman.h>

/* Not an obstack: libiberty brings its own, which clashes with libc's. */
enum { FIRST_CHUNK = 256 * 1024, HUGE_PAGE = 2 * 1024 * 1024, LATER_CHUNK = 4 * HUGE_PAGE };

struct arena_chunk {
	struct arena_chunk *older;
	size_t size, used;
	max_align_t data[];
};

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

static void *carve(struct arena *arena, size_t size)
{
	struct arena_chunk *chunk = arena->chunks;

	size = roundup(size, _Alignof(max_align_t));
	if (!chunk || size > chunk->size - chunk->used) {
		size_t whole =
			MAX(sizeof(*chunk) + size, (size_t)(chunk ? LATER_CHUNK : FIRST_CHUNK));

		chunk = allocate_chunk(whole);
		*chunk = (struct arena_chunk){arena->chunks, whole - sizeof(*chunk), 0};
		arena->chunks = chunk;
	}
	chunk->used += size;
	return (char *)chunk->data + chunk->used - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	void **spare = &arena->spare[size_class(size)];
	void *block = *spare;

	if (block)
		*spare = *(void **)block;
	else
		block = carve(arena, size);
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
	while (arena->chunks) {
		AUTO_FREE struct arena_chunk *chunk = arena->chunks;

		arena->chunks = chunk->older;
	}
	*arena = (struct arena){0};
}
