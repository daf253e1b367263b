/* Looks for signs of calls that were missed, and leaves a gap for them. */
#pragma once

#include "capture/detached/state.h"

/* These two compare the kernel's counts of a thread's reads and writes with ours. */

/* The thread is about to be detached. */
void audit_begin(struct task *task);
/* It waits or is stopped, and its records are drained. Leaves a gap if calls are missing. */
void audit_check(struct task *task);

/* Code that is writable too can change without a call. False if it has gained a site. */
bool audit_code(struct detached_space *space);
