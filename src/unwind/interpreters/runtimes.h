/* Finds the language runtimes in an address space, and lets them take part in each walk. */
#pragma once

#include "unwind/interpreters/services.h"

enum { RUNTIME_COUNT = 3 };

struct open_runtime {
	void *state; /* NULL if the address space has no such runtime */
	const struct module *module;
	uint64_t address, bias; /* some address in the module's code */
};

/* Zero-initialise. */
struct runtimes {
	struct open_runtime open[RUNTIME_COUNT];
	uint64_t generation; /* of the maps, when the modules were last seen to be there */
	uint8_t *sightings;  /* how often each proof has come up, by its hash; or NULL */
};

/* walk_stack(), with the frames of these runtimes. */
void runtimes_walk(struct runtimes *runtimes, struct interpreter_walk *walk);
void runtimes_deinit(struct runtimes *runtimes);
