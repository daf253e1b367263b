/* Stops about which ptrace would say nothing. */
#pragma once

#include "capture/core/task.h"

/* Right after the request that failed: leaves a gap and lets the task go on, unless it was killed.
 */
void resume_unread(struct task *task, int signal);
