/*
 * A thread that finds the names for stacks, in the order in which they came, so that no tracee
 * waits for symbols, DWARF or a server. These functions are all for the tracer's thread, which
 * completes each stack itself: texts and stacks are counted without atomic operations.
 */
#pragma once

#include "unwind/draft.h"

struct namer;

/* The thread starts with the first draft. */
struct namer *namer_new(void) NEVER_NULL;
/* Stacks that are not complete stay unnamed. */
void namer_free(struct namer *namer);

/* Takes over the draft. Waits only if very many are waiting already, or hold too many fds. */
void namer_submit(struct namer *namer, struct stack_draft *draft);
/* Completes the stacks whose names have been found. True if others remain. */
bool namer_collect(struct namer *namer);
/* The same, after waiting for at least one, if there is any. */
bool namer_await(struct namer *namer);
