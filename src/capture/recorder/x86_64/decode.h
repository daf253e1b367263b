/* Finds the x86_64 instructions around a system call instruction. */
#pragma once

#include "capture/recorder/sites.h"

enum { CODE_WINDOW = 384 };

/* A store is atomic within one of these. */
enum { CACHE_LINE_SIZE = 64 };

struct instruction {
	uint8_t size;	/* 0 where none is known to start */
	bool movable;	/* a copy elsewhere has the same effect */
	uint8_t rip_at; /* the offset of a displacement from %rip, to adjust in a copy; or 0 */
};

struct code_window {
	uint64_t start;
	size_t size;
	uint8_t bytes[CODE_WINDOW];
	struct instruction at[CODE_WINDOW]; /* by the offset of their first bytes */
};

/* False if the library is not installed. */
bool decoder_load(void);

/* Fills a zeroed `at` with the instructions that are certain, given that one is at `known`. */
void decode_around(struct code_window *window, uint64_t known);
/* Results are kept, since most processes have the same libc. This frees them. */
void decoder_forget(void);
