/*
 * Parsers of what V8 records at each call in optimised code, so that it can give the code up and go
 * on in the interpreter. Error.stack is made from the same records.
 */
#pragma once

#include "base/cursor.h"

enum { V8_MAX_INLINED = 64 };

struct v8_safepoint {
	uint64_t return_offset;
	uint64_t exit; /* the number of the code's exit for this call */
};

/* The opcodes of one version's translations. */
struct v8_opcodes {
	const char *operands; /* a digit for each: how many it has */
	uint8_t first_begin;  /* of the two that begin a translation */
};

/* The frames that the interpreter would have, outermost first. */
struct v8_translation {
	size_t count;
	struct {
		int64_t literal; /* which of the code's literals is the function */
		int64_t bytecode_offset;
	} frames[V8_MAX_INLINED];
};

/*
 * Finds the call that returns to `offset`, or whose exit is there: V8 makes frames return to their
 * exits when it gives their code up. The count of the table's entries is at `count_offset`.
 */
bool v8_find_safepoint(struct cursor table, size_t count_offset, bool is_maglev, uint64_t offset,
		       struct v8_safepoint *safepoint);

/* Reads the one at `start` among a code's translations. */
bool v8_read_translation(struct cursor translations, const struct v8_opcodes *opcodes,
			 uint64_t start, struct v8_translation *translation);
