/*
 * One step to the caller, by a full DWARF unwinder: for signal frames, realigned
 * stacks and whatever else a struct unwind_rule cannot say. On success the unwinder
 * has made `registers` the caller's; on failure they are unchanged.
 */
#pragma once

#include "tracee/memory_cache.h"
#include "tracee/registers.h"

struct unwind_step {
	struct dwarf_registers *registers;
	struct memory_cache *memory;
	uint64_t bias;	      /* of the module that holds the instruction */
	uint64_t instruction; /* the address to look up */
};
