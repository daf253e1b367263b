/*
 * Holds all threads of a process, and lets them go. Each costs some tens of microseconds. Among
 * many, the busy ones are held last and let go first, and are served while the rest have their
 * turn.
 */
#pragma once

#include "capture/detached/state.h"

void freeze_begin(struct detached_space *space);
/* Asks further threads for a stop. True once all are held. */
bool freeze_advance(struct detached_space *space);
/* How much longer than for a few threads that may take. */
int64_t freeze_allowance(const struct detached_space *space);
/* Ends the attempt, whether it has got there or not. */
void freeze_end(struct detached_space *space);

/* Whether the thread is to be held at its next interrupt stop. */
static inline bool freeze_wants(const struct detached_space *space, const struct task *task)
{
	return space->freeze_began && (space->holds_busy || !task->detached->is_busy);
}

/* Asks all detached threads for a stop at once. */
void freeze_seize_all(struct detached_space *space);
