/* The stops that signals and PTRACE_INTERRUPT cause. Each function resumes the task. */
#pragma once

#include "capture/core/task.h"

void on_signal_stop(struct task *task, int signal);
void on_group_stop(struct task *task, int signal);
/* Also a new task's first stop, and the end of a group stop. */
void on_interrupt_stop(struct task *task);

/* Sends the event for a signal that the task is getting. This alone leaves the task as it is. */
void signal_note(struct task *task, const siginfo_t *info);
