/* An image's functions by address. Names point into the image, which must outlive this. */
#pragma once

#include "unwind/image.h"
#include "unwind/ranges.h"

struct symbol_table {
	struct cursor entries, strings;
	bool narrow; /* of 32-bit entries */
};

struct symbols {
	struct symbol_table table;
	struct ranges functions; /* each value is an index into the table */
};

struct symbol {
	const char *name; /* the most public of its aliases; may end in "@VERSION" */
	uint64_t start;
	bool reserved; /* one of its aliases is a name that only the C library may define */
};

/* Reads .symtab. False if there is none. */
bool symbols_init_full(struct symbols *symbols, const struct image *image);
/* Reads what the dynamic section lists, which even a stripped or deleted library has. */
void symbols_init_exported(struct symbols *symbols, const struct image *image);
void symbols_deinit(struct symbols *symbols);

bool symbols_find(const struct symbols *symbols, uint64_t address, struct symbol *symbol);

/* A function or variable of the table that was read, by a linear search. 0 if there is none. */
uint64_t symbols_address_of(const struct symbols *symbols, const char *name, uint64_t *size);

/* The address of what the image exports under this name, or 0. */
uint64_t symbols_exported(const struct image *image, const char *name);
/* The name of the function whose address the loader stores at `slot`, or NULL. */
const char *symbols_imported_at(const struct image *image, uint64_t slot);
