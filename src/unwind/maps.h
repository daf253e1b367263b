/*
 * Which module each executable mapping of an address space holds. The mappings are read
 * again only when an address is in none of them.
 */
#pragma once

#include "unwind/modules.h"

enum { MAPS_MISSES = 8 };

struct code_region {
	const struct mapping *mapping; /* NULL if it is not executable, or has been replaced */
	bool resolved;		       /* the module has been looked for */
	bool offered;		       /* ... and shown to the modules for language runtimes */
	struct module *module;	       /* NULL for code that was made at run time */
	uint64_t bias;
};

struct maps {
	struct modules *modules;
	struct mappings mappings;
	struct code_region *regions;  /* one for each of the mappings */
	uint64_t generation;	      /* rises when a module may have gone */
	uint64_t reloads;	      /* how often the mappings have been read */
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
struct code_region *maps_find(struct maps *maps, pid_t tid, uint64_t address);

/* The same without reading the mappings again. The region is valid until that is done. */
struct code_region *maps_find_known(struct maps *maps, pid_t tid, uint64_t address);

/* This range was made executable. `path` may be NULL. */
void maps_changed(struct maps *maps, pid_t tid, uint64_t start, uint64_t size, const char *path);
