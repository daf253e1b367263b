/* The state behind the interpreter_*() functions, and what only the unwinder does with it. */
#pragma once

#include "unwind/interpreters/heap_pages.h"
#include "unwind/interpreters/interpreter.h"
#include "unwind/walk.h"

enum { PROVEN_SLOTS = 2 * UNWIND_PROOF_WORDS };

/* Zero-initialise. */
struct interpreter_walk {
	struct stack_walk native;
	struct runtimes *runtimes; /* of the address space */
	uint64_t number;
	enum language lang; /* whose hook is running */
	bool has_frames;
	bool noted[LANGUAGE_COUNT];
	struct language_frame *known_frames;
	struct buffer key; /* of the frame that is being looked up among them */

	/* The words outside the stack. They join the proof at the end. */
	size_t word_count;
	struct {
		uint64_t address, value;
	} words[UNWIND_PROOF_WORDS];
	uint16_t proven[PROVEN_SLOTS]; /* a hash table of their indexes plus one */

	/* During merge(), native.frames is written anew from this copy. */
	bool merging;
	bool was_truncated;
	size_t unmerged_count, next_unmerged;
	struct raw_frame unmerged[STACK_MAX_DEPTH];

	struct heap_pages heap;
};

void services_begin_walk(struct interpreter_walk *walk);
/* Completes the proof. */
void services_end_walk(struct interpreter_walk *walk);
void services_begin_merge(struct interpreter_walk *walk);
void services_end_merge(struct interpreter_walk *walk);
void services_deinit(struct interpreter_walk *walk);

struct frame_place services_place_of(const struct raw_frame *frame);
