/* One step to the caller by libunwind, which is tried before libdw. */
#pragma once

#include "unwind/maps.h"
#include "unwind/step.h"

/* libunwind's state for one address space. */
struct libunwind;

/*
 * `region` holds the instruction, and has a module. Makes *state when it is first
 * needed, and again when `generation` has changed.
 */
bool step_libunwind(struct libunwind **state, uint64_t generation, const struct code_region *region,
		    const struct unwind_step *step);
void libunwind_free(struct libunwind *state);
