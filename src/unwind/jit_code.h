/* The code that a JIT has announced, by address. Newer code ends whatever it overlaps. */
#pragma once

#include "event/stack.h"

struct jit_line {
	uint64_t offset; /* of the first instruction that it holds for */
	struct text *file;
	uint32_t line;
};

struct jit_lines {
	struct jit_line *items;
	size_t count, capacity;
	size_t bytes; /* of memory */
};

struct jit_code {
	uint64_t start, size;
	uint64_t serial; /* differs between any two announcements */
	struct jit_lines lines;
	char name[];
};

/* Zero-initialise. */
struct jit_codes {
	void *tree;
	uint64_t last_serial;
	size_t bytes;
};

/* Takes over `lines`, which may be NULL. False if there is more code than is worth the memory. */
bool jit_codes_add(struct jit_codes *codes, uint64_t start, uint64_t size, const char *name,
		   size_t length, struct jit_lines *lines);
void jit_codes_move(struct jit_codes *codes, uint64_t from, uint64_t to);
const struct jit_code *jit_codes_find(const struct jit_codes *codes, uint64_t address);
void jit_codes_deinit(struct jit_codes *codes);

void jit_lines_deinit(struct jit_lines *lines);

/* Fills a blank frame for the return address `ip`. */
void jit_code_describe(const struct jit_code *code, uint64_t ip, struct frame *frame);
