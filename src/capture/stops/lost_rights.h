/* Tells the user when the kernel denies a program something because it is traced. */
#pragma once

#include "capture/core/task.h"

/* At the exit of ptrace. */
void explain_refused_ptrace(struct task *task, int64_t result);
/* A new program is about to run. */
void explain_setuid(struct task *task);
