/* How a process has ended that is neither a child nor a tracee. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* Returns a pidfd, or -1. */
int ending_watch(pid_t pid);
bool ending_has_come(int pidfd);
/* As waitpid gives it. False once its parent has waited for it, before Linux 6.15. */
bool ending_status(int pidfd, pid_t pid, int *status);
