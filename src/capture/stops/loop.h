/* The stop loop. */
#pragma once

#include "capture/core/task.h"

/* Serves stops until something sets `ending`, the sink fails, or no tracee is left. */
void loop_run(struct tracer *tracer);

/* Serves stops for as long as `is_unfinished` says, whatever else would end the loop. */
void loop_finish(struct tracer *tracer, bool (*is_unfinished)(struct tracer *tracer));

/*
 * Lets go of every task that it can without disturbing it. The rest are let go
 * when the calling thread ends, which wakes none of them.
 */
void loop_detach(struct tracer *tracer);

/* Runs `trace` in a thread of its own, so that every task is untraced when this returns. */
int loop_in_thread(void (*trace)(void *context), void *context);
