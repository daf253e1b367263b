/* The probes that an ELF file declares in .note.stapsdt. Nothing in them is trusted. */
#pragma once

#include "unwind/image.h"

/* Addresses are the linker's. The strings point into the image. */
struct note {
	uint64_t address;
	uint64_t semaphore; /* or 0 */
	const char *provider;
	const char *name;
	const char *arguments;
};

struct notes {
	struct cursor rest;
	size_t word;
	bool has_base;
	uint64_t base;
	bool damaged; /* a note was skipped */
};

struct notes notes_of(const struct image *image);
/* False at the end. */
bool notes_next(struct notes *notes, struct note *note);
