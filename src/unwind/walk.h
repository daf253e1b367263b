/* From a thread's registers to the addresses of its frames. */
#pragma once

#include "unwind/proof.h"
#include "unwind/step_libunwind.h"

/* A frame that was read from a language runtime. */
struct language_frame {
	uint64_t id; /* never used again for another, nor for a location */
	struct frame frame;
	UT_hash_handle hh;
	char key[];
};

struct raw_frame {
	uint64_t ip, sp;
	const struct language_frame *language; /* if it is one, it has no module */
	struct module *module;		       /* NULL outside any module, */
	struct location *location;	       /* as is this */
	bool is_jit;
	bool in_runtime; /* in the module that holds a language runtime */
};

enum walk_outcome { WALK_STEPPED, WALK_OUTERMOST, WALK_LOST, WALK_DECLINED };

struct stack_walk {
	/* Set by the caller. */
	struct maps *maps;
	struct libunwind **libunwind;
	struct memory_cache *memory;
	struct unwind_proof *proof; /* or NULL */
	uint64_t signature_mask;
	size_t limit; /* of the frames to show */
	size_t reach; /* of the frames to walk */
	/* Is offered each frame first. Unless it declines, it has added what stands for the frame.
	 */
	enum walk_outcome (*step_runtime)(struct stack_walk *walk, struct code_region *region,
					  struct raw_frame *frame);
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

/* For step_runtime(). What they read joins the proof. */
bool walk_read_word(struct stack_walk *walk, uint64_t address, uint64_t *value);
bool walk_frame_pointer(struct stack_walk *walk, uint64_t *fp);
/* Enters a caller. `fp_slot` is where its frame pointer was saved, or 0. */
enum walk_outcome walk_return(struct stack_walk *walk, uint64_t ip, uint64_t sp, uint64_t fp_slot);
