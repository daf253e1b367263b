/* Compares the kernel's counts of a thread's reads and writes with ours, to find calls that were
 * missed. */
#pragma once

#include "capture/detached/state.h"

/* The thread is about to be detached. */
void audit_begin(struct task *task);
/* It waits or is stopped, and its records are drained. Leaves a gap if calls are missing. */
void audit_check(struct task *task);
