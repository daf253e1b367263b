/* Tells which file ended each poll, select and epoll_wait. */
#pragma once

#include "capture/core/task.h"

/* Zero-initialise. */
struct waits {
	struct epoll_watch *watches; /* the least recently set first */
};

void waits_add_traps(struct traps *traps);
/*
 * Takes any call that has returned, and a wait that never will. Returns whether the task's latest
 * wait has found nothing ready, which is `after_timeout` for its next call.
 */
bool waits_observe(struct waits *waits, struct task *task, const struct open_call *call,
		   bool after_timeout);
void waits_deinit(struct waits *waits);
