/*
 * A program or library, shared by all processes that map it, with what is known
 * of each address in it. Everything is read on first use.
 */
#pragma once

#include "base/hash.h"
#include "unwind/rule.h"
#include "unwind/runtime.h"
#include "unwind/source.h"
#include "unwind/symbols.h"

/* An address at which a frame was seen. */
struct location {
	uint64_t key;
	uint64_t id; /* never used again for another */
	struct unwind_rule rule;
	UT_hash_handle hh;
	uint64_t address;
	bool exact;   /* it is the instruction's own address, not a return address */
	bool in_libc; /* this and the frames are set by module_name() */
	uint32_t frame_count;
	struct frame *frames;
	bool via_known;
	struct text *via;
};

/* What was read from the image, and points into it. */
struct module_contents {
	struct image *debug_image;
	struct source *source;
	Dwarf_CFI *cfi;
	struct libdw *libdw;
	struct symbols symbols;
	uint64_t libc_start; /* in a static program, where libc's code begins */
	bool is_static, is_go;
	bool has_debug_image, has_source, has_cfi, has_symbols; /* each was looked for */
};

struct module_key {
	uint64_t device, inode, size;
	uint64_t modified, changed; /* both 0 for a copy from memory */
	uint64_t hash;		    /* of the path; for a copy, of its first page too */
};

struct module {
	struct module_key key;
	struct modules *owner;
	struct text *path;
	enum role role;
	unsigned users;
	struct image *image; /* NULL only while there are no users */
	struct module_contents contents;
	struct location *locations;
	UT_hash_handle hh;
	struct module *prev, *next; /* among those without users */
};

struct modules {
	struct module *table;
	struct module *idle; /* least recently used first */
	size_t idle_count;
	size_t location_count;
	uint64_t last_id;
	uint64_t system_device;
	struct debuginfod *debuginfod;
	bool (*may_hang)(void *context, pid_t tid, uint64_t device); /* or NULL */
	void *guard_context;
};

/* `tid` is a stopped thread that maps the module; debug files are looked for in its root. */
struct location *module_locate(struct module *module, pid_t tid, uint64_t address, bool exact);
void module_name(struct module *module, pid_t tid, struct location *location);
const struct symbols *module_symbols(struct module *module, pid_t tid);
/* The function of `libc` that was called from a location, or NULL. Borrowed. */
struct text *module_called(struct module *module, pid_t tid, struct location *location,
			   const struct module *libc);

void module_forget_locations(struct module *module);
/* Lets go of the file, and keeps the locations. */
void module_close(struct module *module);
