/* Lets the recorder tell, without unwinding, that a thread has a stack that was seen before. */
#pragma once

#include "base/util.h"

enum { UNWIND_PROOF_WORDS = 4096 };

/*
 * All that one unwinding depended on. While the mappings stay as they are, a
 * thread with this instruction and stack pointer, this frame pointer if
 * `uses_fp`, and these words in memory, has the same stack. x86_64 only.
 * Each word is sure to be readable if those before it match.
 */
struct unwind_proof {
	bool valid; /* false if the result depended on more than this, or a frame's name may change
		     */
	bool is_withheld; /* it would be valid, but the stack has not come up often enough yet */
	bool uses_fp;
	uint64_t ip, sp, fp;
	size_t count;
	struct {
		uint64_t address, value;
	} words[UNWIND_PROOF_WORDS];
};
