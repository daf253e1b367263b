/* What DWARF says of an address: its file and line, and the functions inlined there. */
#pragma once

#include <elfutils/libdw.h>

#include "base/text.h"
#include "unwind/debug_file.h"

enum { MAX_INLINED = 64 };

struct source;

struct source_frame {
	const char *symbol; /* the linker's name; like `name`, it may be NULL */
	const char *name;
	struct text *file; /* a reference for the caller, or NULL */
	uint32_t line;
};

/* NULL if the image has no usable DWARF. The image must outlive the result. */
struct source *source_open(const struct image *image, const struct debug_search *search);
void source_close(struct source *source);

/* Returns how many frames the address stands for, innermost first; 0 if it is not described. */
size_t source_find(struct source *source, uint64_t address,
		   struct source_frame frames[MAX_INLINED]);
