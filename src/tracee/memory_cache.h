/* A stopped thread's memory, served from a few bulk reads. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

enum { MEMORY_CACHE_BLOCKS = 4, MEMORY_BLOCK_SIZE = 32768 };

struct cached_block {
	uint64_t start;
	size_t size;
	uint8_t bytes[MEMORY_BLOCK_SIZE];
};

struct memory_cache {
	pid_t tid;
	uint64_t sp;
	size_t stack_used; /* how far above `sp` reads went, as far as one block could serve them */
	unsigned next;	   /* counts refills, which take turns among all blocks but the first */
	struct cached_block blocks[MEMORY_CACHE_BLOCKS]; /* the first starts at `sp` */
};

/* Forgets all that was read, and reads `expected` bytes of stack. */
void memory_cache_reset(struct memory_cache *cache, pid_t tid, uint64_t sp, size_t expected);
/* An unsigned integer of `width` bytes, at most 8. */
bool memory_cache_word(struct memory_cache *cache, uint64_t address, size_t width, uint64_t *value);
