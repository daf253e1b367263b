/*
 * A traced task is woken even by signals that it ignores, which makes some calls fail with EINTR
 * or return early. These functions say how to go on with such a call.
 */
#pragma once

#include "capture/core/task.h"

struct wait_terms {
	int64_t timeout; /* NONE for none */
	int64_t timeout_result;
};

/* For a call that failed with EINTR: true if it can simply run again. */
bool wait_terms_of(struct task *task, const struct raw_call *call, struct wait_terms *terms);
/* For a call that the kernel is about to restart: true if its timeout would start over. */
bool restart_terms_of(struct task *task, const struct raw_call *call, struct wait_terms *terms);

/*
 * For a call that moved `done` bytes: true if only a signal can have kept it from
 * moving more. `rest` is then the call that goes on.
 */
bool transfer_was_cut(struct task *task, const struct raw_call *call, uint64_t done,
		      struct raw_call *rest);
