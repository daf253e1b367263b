/* From a thread's registers to the addresses of its frames. */
#pragma once

#include "unwind/proof.h"
#include "unwind/step_libunwind.h"

struct raw_frame {
	uint64_t ip;
	struct module *module;	   /* NULL outside any module, */
	struct location *location; /* as is this */
	bool is_jit;
};

struct stack_walk {
	/* Set by the caller. */
	struct maps *maps;
	struct libunwind **libunwind;
	struct memory_cache *memory;
	struct unwind_proof *proof; /* or NULL */
	uint64_t signature_mask;
	size_t limit;
	struct dwarf_registers registers;

	/* The result. */
	struct raw_frame frames[STACK_MAX_DEPTH];
	size_t count;
	bool truncated;
	bool lost; /* truncated because no caller was found, not by `limit` */

	/* A register is read from the stack only when a rule needs it. */
	uint32_t on_stack; /* a bit for each register whose `value` is the address of its value */
	uint32_t original; /* ... and for each that no frame has saved yet */
	bool exact;	   /* `ip` is not a return address */
	bool by_frame_pointer; /* how this frame was reached */
};

void walk_stack(struct stack_walk *walk);
