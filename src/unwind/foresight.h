/*
 * Foresees a process's stacks from those of earlier processes of its program. With its modules and
 * its stack at other addresses, a program still makes the same calls from the same frames.
 */
#pragma once

#include "event/stack.h"
#include "unwind/walk.h"

enum { MAX_PATTERNS = 512 };

struct program_stacks;

/* Of one address space. Zero-initialise. */
struct foresight {
	struct program_stacks *program;
	uint64_t first_sp; /* that the program started with */
	uint64_t reloads;  /* of the maps, when patterns were last tried */
	uint8_t is_given[MAX_PATTERNS / 8];
};

/* Any name will do: it is only a hint. */
void foresight_start(struct foresight *foresight, struct program_stacks **programs,
		     const char *name, uint64_t first_sp);
void foresight_free_programs(struct program_stacks **programs);

/* Remembers the stack of a finished walk, if its proof would hold at other addresses. */
void foresight_learn(struct foresight *foresight, const struct stack_walk *walk,
		     struct stack *stack);

/* Gives each remembered stack once, as soon as its modules are known to be mapped. */
void foresight_give(struct foresight *foresight, struct maps *maps, pid_t tid, proof_taker take,
		    void *context);
