/*
 * Hides the wake-ups that only a traced task gets: a signal that it ignores, and
 * our own PTRACE_INTERRUPT. Most calls restart after one by themselves. The rest
 * fail with EINTR or return short, and the shield runs them again, for the
 * remaining time or bytes. It also ends in time the few that restart with their
 * whole timeout. If a real signal comes first, it gives the result that the
 * program would have seen.
 */
#pragma once

#include "capture/core/task.h"

/* At an entry stop: true if this is the shield's own rerun. */
bool shield_entry(struct task *task);
/* At an exit stop: true if the call will run again. Otherwise `*result` is the program's. */
bool shield_exit(struct task *task, int64_t *result);

/* At an interrupt stop, or at the delivery of an ignored signal. */
void shield_woken(struct task *task);
/* At the delivery of a signal. These two are true if a call has now ended with `*result`. */
bool shield_signal(struct task *task, int signal, int64_t *result);
/* At a group stop, which interrupts calls untraced too. */
bool shield_yield(struct task *task, int64_t *result);

/* Whether the task is in a wait that would have failed with EINTR, had it not been run again. */
bool shield_reruns_wait(const struct task *task);
/* Whether the task is in a rerun with other registers than the program's. */
bool shield_holds_registers(const struct task *task);
/* Whether that rerun would give the program its whole count without the tracer. */
bool shield_can_end_alone(const struct task *task);
/* Before such a task is detached: the code that it runs has to stay. */
void shield_keep_sequel(const struct task *task);
/* Whether a rerun without the tracer would put off the end of its wait, and if so its terms. */
bool shield_has_deadline(const struct task *task, int64_t *began, int64_t *timeout);
/*
 * Before a detach, unless it holds registers: the kernel is to run the wait again, with its whole
 * timeout, or to fail it with EINTR if a handler runs first. On aarch64, only at an exit stop.
 */
void shield_leave_to_kernel(struct task *task);
/* Forgets the state and leaves the task as it is. */
void shield_drop(struct task *task);
