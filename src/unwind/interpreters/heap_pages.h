/* The pages of a process that one walk has read, outside its stack. Zero-initialise. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

enum { HEAP_PAGES = 251, HEAP_PAGE_SIZE = 4096, HEAP_PAGES_AHEAD = 128 };

struct heap_page {
	uint64_t walk_number; /* the page is stale in any other walk */
	uint64_t start;
	bool readable;
	bool used; /* it was asked for, not only read ahead */
	uint8_t bytes[HEAP_PAGE_SIZE];
};

struct heap_pages {
	pid_t tid;
	uint64_t walk_number;
	uint64_t used[HEAP_PAGES_AHEAD]; /* where the pages start that this walk has asked for */
	size_t used_count;
	struct heap_page pages[HEAP_PAGES];
};

/* The bytes of the page at `start`, until the next call; NULL if it is unreadable. */
const uint8_t *heap_pages_get(struct heap_pages *heap, pid_t tid, uint64_t walk_number,
			      uint64_t start);
