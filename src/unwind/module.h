/*
 * A program or library, shared by all processes that map it, with what is known
 * of each address in it. Everything is read on first use.
 */
#pragma once

#include "base/hash.h"
#include "unwind/debug_info.h"
#include "unwind/names.h"
#include "unwind/rule.h"

/* An address at which a frame was seen. */
struct location {
	uint64_t key;
	uint64_t id; /* never used again for another */
	struct unwind_rule rule;
	UT_hash_handle hh;
	uint64_t address;
	bool exact;    /* it is the instruction's own address, not a return address */
	bool is_entry; /* in the code that a program begins with */
	/* The naming thread fills these in. The tracer sets `is_named` once it may read them. */
	struct address_names names;
	bool is_named;
	bool via_known;
	struct text *via;
};

/* What was read from the image, and points into it. */
struct module_contents {
	struct debug_info debug; /* only where unwinding needs it */
	Dwarf_CFI *cfi;
	bool has_cfi; /* it was looked for, and `is_go` is set */
	bool is_go;
	struct libdw *libdw;
	struct name_reader *names;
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
const struct symbols *module_symbols(struct module *module, pid_t tid);
/*
 * Quick. It comes before module_name(), which needs no thread of the tracee any more. Returns how
 * many fds it has opened, which stay open until then.
 */
size_t module_prepare_names(struct module *module, pid_t tid);
/* May be slow. Of all these functions, only this one is for the naming thread. */
void module_name(const struct module *module, struct location *location);
/* The function of `libc` that was called from a named location, or NULL. Borrowed. */
struct text *module_called(const struct module *module, struct location *location,
			   const struct module *libc);

void module_forget_locations(struct module *module);
/* Lets go of the file, and keeps the locations. */
void module_close(struct module *module);
