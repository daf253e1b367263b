/* What happens to a detached process without the tracer: it pauses its recording, or it dies. */
#pragma once

#include "capture/detached/state.h"

static inline bool loss_is_reported(const struct detached_space *space)
{
	return space->control && __atomic_load_n(&space->control->pause_reason, __ATOMIC_ACQUIRE);
}

/* A thread cannot be seized. The process is treated as if it had paused. */
void loss_declare(struct detached_space *space);
/* Leaves a gap, and has the session attach to the process anew. It may free `space`. */
void loss_recover(struct detached_space *space);
/* Ends the detached threads of a process that has died. True if so, and it may free `space`. */
bool loss_check_death(struct detached_space *space);
/* Leaves a gap for each detached thread that has ended unseen, while its process lives on. */
void loss_check_threads(struct detached_space *space);
/* Their calls end unfinished. It may free `space`. */
void loss_forget_detached(struct detached_space *space);
/* The call in flight may have been read wrongly, and is no event unless one has told of it. */
void loss_drop_call(struct task *task);
