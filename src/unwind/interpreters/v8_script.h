/* The scripts of a process: the path of each, whose code it is, and where its lines start. */
#pragma once

#include "unwind/interpreters/v8_heap.h"

/*
 * Tells scripts apart though their addresses are used again. No two scripts of an isolate have
 * the same id, and each of node's isolates has a thread of its own.
 */
struct v8_script_key {
	uint64_t tid, address, id;
};

/* Zero-initialise. */
struct v8_scripts {
	struct v8_script *table;
	size_t bytes;
};

struct v8_script_key v8_script_key(const struct v8_heap *heap, uint64_t script);

/* Sets the frame's file and flags, and its line if `offset`, in the source, is not negative. */
void v8_script_describe(struct v8_scripts *scripts, const struct v8_heap *heap, uint64_t script,
			int64_t offset, struct frame *frame);

void v8_scripts_deinit(struct v8_scripts *scripts);
