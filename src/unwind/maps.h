/* The executable mappings of one address space. They are read when an address is not known. */
#pragma once

#include "unwind/modules.h"

enum { MAPS_MISSES = 8 };

struct region {
	struct origin origin;
	bool resolved;
	struct module *module; /* NULL for code that was made at run time */
	uint64_t bias;
};

struct maps {
	struct modules *modules;
	struct region *regions; /* by address */
	size_t count;
	uint64_t generation;	      /* rises when a module may have gone */
	uint64_t misses[MAPS_MISSES]; /* addresses that were lately found to hold no code */
	size_t miss_count;
	struct module **held; /* the regions' modules, and those opened as they were mapped */
	size_t held_count, held_capacity, held_after_sweep;
};

void maps_deinit(struct maps *maps);

/*
 * The region that holds the address, or NULL. It is valid until the next call;
 * its module, until the next maps_changed().
 */
const struct region *maps_find(struct maps *maps, pid_t tid, uint64_t address);

/* This range was made executable. `path` may be NULL. */
void maps_changed(struct maps *maps, pid_t tid, uint64_t start, uint64_t size, const char *path);
