/*
 * Keeps --duration when the reader of an output stalls. The tracing thread would block in a
 * write, and the tasks at their stops with it. So just after the deadline, each output that has
 * a reader is replaced by a file in memory, and the reader gets the rest when the tasks are free.
 */
#pragma once

#include <stdint.h>

/* In the thread that traces, when all outputs are open and no seize is to come. */
void deadline_arm(int64_t duration);
/* In that thread, if it is to go on beside deadline_catch_up(). */
void deadline_disarm(void);
/* When the tasks are free. Waits for the readers. -1 after printing why. */
int deadline_catch_up(void);
