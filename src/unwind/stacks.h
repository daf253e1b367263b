/* Makes a struct stack of a walk's frames, once for each sequence of frames. Zero-initialise. */
#pragma once

#include "unwind/namer.h"

struct stack_table {
	struct interned_stack *table;
	size_t frame_count;
};

/*
 * `sites` has an element for each of the walk's JIT frames, in their order, or is NULL.
 * The result has a reference for the caller, and is unnamed while `namer` works on it.
 */
struct stack *stacks_intern(struct stack_table *stacks, struct namer *namer,
			    const struct stack_walk *walk, const struct jit_site *const *sites);
void stacks_deinit(struct stack_table *stacks);
