/* Finds the compiled code that holds a return address. */
#pragma once

#include "unwind/interpreters/v8_heap.h"

enum v8_tier {
	V8_TIER_UNKNOWN,
	V8_TIER_BUILTIN, /* V8's own code, such as its interpreter */
	V8_TIER_BASELINE,
	V8_TIER_OPTIMIZED,
};

struct v8_code {
	enum v8_tier tier;
	bool is_maglev;	 /* the quicker of the two optimising compilers made it */
	uint64_t object; /* the Code, or 0 */
	uint64_t start;	 /* of the instructions */
};

/* `ip` must be in code that was made at run time. */
struct v8_code v8_find_code(const struct v8_heap *heap, uint64_t ip);

/* Of optimised code: an element of its deoptimization data. */
uint64_t v8_code_datum(const struct v8_heap *heap, const struct v8_code *code, int64_t index);

/* Proves that `ip` lies in the same code. For baseline code, `shared` must have been proved. */
void v8_prove_baseline(const struct v8_heap *heap, const struct v8_code *code, uint64_t shared);
void v8_prove_optimized(const struct v8_heap *heap, const struct v8_code *code, uint64_t ip);
