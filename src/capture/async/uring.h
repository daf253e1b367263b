/* Reads submissions at the entry of io_uring_enter, and completions whenever it is asked to. */
#pragma once

#include "capture/async/ring.h"

/* Pairs the new completions. False as for ring_view_read_state(). */
bool uring_collect(struct ring_view *view, struct task *task, bool prompt,
		   struct ring_state *state);
void uring_entered(struct task *task, struct open_call *call);
void uring_returning(struct task *task, struct open_call *call, int64_t result);
/* The task is no longer inside the ring call that it entered. */
void uring_leave(struct task *task);
