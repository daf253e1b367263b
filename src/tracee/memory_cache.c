#include "tracee/memory_cache.h"

#include <string.h>

#include "tracee/memory.h"

enum { REFILL_SIZE = 8192 };

static void fill(struct cached_block *block, pid_t tid, uint64_t start, size_t size)
{
	block->start = start;
	block->size = memory_read(tid, start, block->bytes, MIN(size, sizeof(block->bytes)));
}

void memory_cache_reset(struct memory_cache *cache, pid_t tid, uint64_t sp, size_t expected)
{
	cache->tid = tid;
	cache->sp = sp;
	cache->stack_used = 0;
	cache->next = 0;
	for (size_t i = 1; i < MEMORY_CACHE_BLOCKS; i++)
		cache->blocks[i].size = 0;
	fill(&cache->blocks[0], tid, sp, expected ? expected : REFILL_SIZE);
}

static bool take(const struct cached_block *block, uint64_t address, size_t width, uint64_t *value)
{
	uint64_t offset = address - block->start;

	if (offset >= block->size || width > block->size - offset)
		return false;
	*value = 0;
	if (width == sizeof(*value))
		memcpy(value, block->bytes + offset, sizeof(*value));
	else
		memcpy(value, block->bytes + offset, width);
	return true;
}

bool memory_cache_word(struct memory_cache *cache, uint64_t address, size_t width, uint64_t *value)
{
	if (address - cache->sp <= MEMORY_BLOCK_SIZE - width)
		cache->stack_used = MAX(cache->stack_used, address - cache->sp + width);
	for (size_t i = 0; i < MEMORY_CACHE_BLOCKS; i++)
		if (take(&cache->blocks[i], address, width, value))
			return true;

	struct cached_block *block = &cache->blocks[1 + cache->next++ % (MEMORY_CACHE_BLOCKS - 1)];

	/* Start a little lower: saved registers lie just below a return address. */
	fill(block, cache->tid, MAX(address & ~UINT64_C(4095), address - MIN(address, 128)),
	     REFILL_SIZE);
	return take(block, address, width, value);
}
