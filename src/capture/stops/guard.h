/* The calls by which a program could slip from the tracer, or trip over it. */
#pragma once

#include "capture/core/task.h"

/* At the entry of task->row, for every task. True if guard_exit() must see the exit. */
bool guard_entry(struct task *task);
void guard_exit(struct task *task, int64_t result);

/* A modelled call has ended. */
void guard_call_ended(struct task *task, const struct call_event *event);

/* A new program is about to run. */
void guard_exec(struct task *task);
