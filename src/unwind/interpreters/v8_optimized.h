/* Which functions a frame of optimised code is in, and where: calls may have been inlined. */
#pragma once

#include "unwind/interpreters/v8_code.h"

/* Innermost first. The last is the function that was compiled. */
struct v8_calls {
	size_t count;
	struct {
		uint64_t shared;
		int64_t position; /* in its script; -1 if unknown */
	} items[V8_MAX_INLINED];
};

/* `offset` is the return address's, in the code of `shared`. There is always one at least. */
void v8_optimized_calls(const struct v8_heap *heap, const struct v8_code *code, uint64_t shared,
			uint64_t offset, struct v8_calls *calls);
