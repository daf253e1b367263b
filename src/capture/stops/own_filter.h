/* A seccomp filter of the program's own can hide calls from ours, so such a task gets plain stops.
 */
#pragma once

#include "capture/core/task.h"

/* At the entry of seccomp, and at the exit of seccomp or prctl. */
void own_filter_entry(struct task *task);
void own_filter_exit(struct task *task, int64_t result);
