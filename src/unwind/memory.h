/* A stopped thread's memory, served from a few bulk reads. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

enum { MEMORY_WINDOWS = 4, MEMORY_WINDOW_SIZE = 32768 };

struct window {
	uint64_t start;
	size_t size;
	uint8_t bytes[MEMORY_WINDOW_SIZE];
};

struct memory {
	pid_t tid;
	uint64_t sp;
	size_t reach; /* how far above `sp` reads went, as far as one window could serve them */
	unsigned next;
	struct window windows[MEMORY_WINDOWS]; /* the first starts at `sp` */
};

/* Forgets all that was read, and reads `expected` bytes of stack. */
void memory_begin(struct memory *memory, pid_t tid, uint64_t sp, size_t expected);
/* An unsigned integer of `width` bytes, at most 8. */
bool memory_word(struct memory *memory, uint64_t address, size_t width, uint64_t *value);
