/*
 * One step to the caller, by a full DWARF unwinder: for signal frames, realigned
 * stacks and whatever else a struct rule cannot say. On success each function
 * has made `registers` the caller's; on failure they are unchanged.
 */
#pragma once

#include "unwind/maps.h"
#include "unwind/memory.h"

struct step {
	struct registers *registers;
	struct memory *memory;
	const struct region *region; /* it has a module */
	uint64_t instruction;	     /* the address to look up */
};

/* libunwind's state for one address space. */
struct libunwind;

/* Makes *state when it is first needed, and again when `generation` has changed. */
bool step_libunwind(struct libunwind **state, uint64_t generation, const struct step *step);
void libunwind_free(struct libunwind *state);

/* libdw's state belongs to the module. */
bool step_libdw(const struct step *step);
void libdw_free(struct libdw *state);
