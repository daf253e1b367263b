/* What a return address in HotSpot's code cache stands for: compiled methods, or a stub. */
#pragma once

#include "unwind/interpreters/hotspot_method.h"

enum hotspot_code_kind {
	HOTSPOT_COMPILED, /* or the wrapper of a native method */
	/* The same at a call of one of the virtual machine's small helpers, which has no line. */
	HOTSPOT_HELPER_CALL,
	HOTSPOT_STUB,
	HOTSPOT_UPCALL,	     /* a stub by which C calls Java; it keeps a frame pointer */
	HOTSPOT_DEOPTIMISER, /* a stub that rebuilds its caller's frame for the interpreter */
	/* Compiled code was given up while it had a frame, which now holds the true address. */
	HOTSPOT_REDIRECTED,
	/* The bottom of a virtual thread's stack. Its carrier's frames lie beyond. */
	HOTSPOT_CONTINUATION,
};

struct hotspot_return {
	uint64_t address;
	enum hotspot_code_kind kind;
	uint32_t frame_size;	    /* in bytes, with the return address; 0 if it varies */
	uint32_t true_address_slot; /* if redirected: its offset in the frame */
	struct frame *frames;	    /* innermost first */
	size_t frame_count, frame_capacity;
	struct hotspot_words words; /* these change when the code is freed */
	UT_hash_handle hh;
};

/* Zero-initialise. */
struct hotspot_code {
	struct hotspot_return *table;
	size_t frame_count; /* in the table, and one more for each entry */
};

/* NULL if no live code is there. It is borrowed until the next call, and joins the proof. */
const struct hotspot_return *hotspot_return_at(struct hotspot_code *code,
					       struct hotspot_methods *methods,
					       struct hotspot_vm *vm, uint64_t address);
void hotspot_code_deinit(struct hotspot_code *code);
