/*
 * The names of a module's addresses, from its symbols and DWARF. Finding them may take seconds.
 * A reader shares nothing that changes with its module, so another thread can use it.
 */
#pragma once

#include "unwind/debug_file.h"
#include "unwind/runtime.h"

struct address_names {
	struct frame *frames; /* innermost first, without `module` */
	uint32_t frame_count;
	bool in_libc;
	struct text *linked_callee; /* in a static program, the libc function that is called here */
};

struct name_reader;

/* The root and the mounts, which a reader holds until its first address. */
enum { NAME_READER_FDS = 2 };

/*
 * Takes over `image`, which may be NULL, the search's root, and `mounts`: an fd of the tracee's
 * mount namespace, or -1, which keeps the mounts under that root in place if the tracee ends.
 */
struct name_reader *name_reader_new(struct image *image, enum role role,
				    const struct debug_search *search, int mounts) NEVER_NULL;
void name_reader_free(struct name_reader *reader);

/* `address` is a return address, unless `exact`. There is always at least one frame. */
void name_reader_find(struct name_reader *reader, uint64_t address, bool exact, bool is_entry,
		      struct address_names *names);
void address_names_deinit(struct address_names *names);
