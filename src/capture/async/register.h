/* What a program registers with a ring: files, the ring's own fd, a new size. */
#pragma once

#include "capture/async/ring.h"

/* At the entry of io_uring_register, and after its success. */
void ring_registering(struct task *task, const struct call_event *call);
void ring_registered(struct ring *ring, struct task *task, const struct call_event *call,
		     int64_t result);
/* Follows what an entry does to tables of direct descriptors, and to other rings. */
void ring_entry_effects(struct ring *ring, struct task *task, const struct io_uring_sqe *sqe,
			struct request *request);
void ring_register_index(struct task *task, uint64_t index, struct ring *ring);
