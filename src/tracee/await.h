/* Waiting, outside the loop, for a task that was resumed for a moment. */
#pragma once

#include <sys/types.h>

/*
 * Collects the task's next stop, and returns its signal and event. Returns 0 if the task
 * is dying: that news is left for the loop.
 */
int await_stop(pid_t tid);
