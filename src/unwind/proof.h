/* Lets the recorder tell, without unwinding, that a thread has a stack that was seen before. */
#pragma once

#include "base/util.h"

enum { UNWIND_PROOF_WORDS = 4096 };

/* Only aarch64 has a link register. */
enum proof_register { PROOF_FP, PROOF_LINK, PROOF_REGISTERS };

/*
 * All that one unwinding depended on. While the mappings stay as they are, a
 * thread with this instruction and stack pointer, those of these registers that were
 * used, and these words in memory, has the same stack. For 64-bit programs only.
 * Each word is sure to be readable if those before it match.
 */
struct unwind_proof {
	bool valid; /* false if the result depended on more than this, or a frame's name may change
		     */
	bool is_withheld; /* it would be valid, but the stack has not come up often enough yet */
	uint8_t used_registers; /* a bit for each */
	uint64_t ip, sp;
	uint64_t registers[PROOF_REGISTERS];
	size_t count;
	struct {
		uint64_t address, value;
	} words[UNWIND_PROOF_WORDS];
};

struct stack;

/* Both are borrowed. */
typedef void (*proof_taker)(void *context, struct stack *stack, const struct unwind_proof *proof);
