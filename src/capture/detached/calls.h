/* Which calls a detached process has to show, and which of them need more than a request. */
#pragma once

#include "capture/detached/state.h"

/* Fills in `wanted` from the tracer's traps. */
void wanted_calls_init(struct detached *engine);

/* Only ptrace can follow what this call does: it makes or ends tasks, or maps a library. */
bool call_needs_ptrace(const struct raw_call *raw);
bool call_makes_task(const struct raw_call *raw);
bool call_may_end_threads(const struct raw_call *raw);

/* Another thread can rename it through /proc, which goes unseen while fds are not followed. */
void call_refresh_name(struct task *task);

/* Before the task's `raw`, at a stop or a request: why the recorder must go first, or NULL. */
const char *call_prepare(struct detached *engine, struct task *task);
