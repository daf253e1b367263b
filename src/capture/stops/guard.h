/* Hands each call that the tracer has to watch in every task, reported or not, to the code for it.
 */
#pragma once

#include "capture/core/task.h"

/* At the entry of task->row. True if guard_exit() must see the exit. */
bool guard_entry(struct task *task);
void guard_exit(struct task *task, int64_t result);
