/* From a submission entry to the call that does the same. */
#pragma once

#include "capture/async/ring.h"

/* The request that an entry stands for, begun. */
struct request *request_from_sqe(struct ring *ring, struct task *task,
				 const struct io_uring_sqe *sqe, bool linked);
