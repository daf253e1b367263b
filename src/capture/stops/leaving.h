/*
 * The call that a task is on its way out of, at a signal or interrupt stop.
 *
 * x86 keeps its number in a register until the task is back in user mode. aarch64 has
 * forgotten it by then, so it is inferred from the code and the registers. Those look the
 * same after a call whose result is final, and above all after a handler has returned to an
 * EINTR. A task in that state is `settled`, and stops at its next entry to end it.
 */
#pragma once

#include "capture/core/task.h"

/* False if there is none, or it cannot be told. A call that will restart has a restart code. */
bool leaving_call(struct task *task, struct raw_call *call, int64_t *result);

/* The result that the task has now is the program's: no later stop is to revive the call. */
void leaving_settle(struct task *task);
/* At an entry stop, once `task->raw` is known. */
void leaving_entered(struct task *task);
/* Just before the first interrupt of a task that was found running. */
void leaving_attach(struct task *task);

/* A native call that the filter must trap for the above to hold, or NONE. */
int leaving_trapped_number(void);
