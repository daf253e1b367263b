/* Asynchronous reads, writes and syncs of one thread, through io_uring or native AIO. */
#pragma once

#include "execute/step.h"

struct completion {
	void *tag;
	int64_t result; /* bytes, or -errno */
};

/* Whoever pushes keeps no more in flight than the depth that it was opened with. */
struct queue {
	/* The kernel may not see the request until a reap() has to wait. Returns 0 or -errno. */
	int (*push)(struct queue *queue, const struct step *step, void *buffer, void *tag);
	/* Hands over what was pushed. */
	void (*flush)(struct queue *queue);
	/* Waits for one request: for ever if `timeout` is negative. False if none ended. */
	bool (*reap)(struct queue *queue, int64_t timeout, struct completion *completion);
	void (*close)(struct queue *queue);
};

/* NULL with errno set. */
struct queue *uring_queue_open(unsigned depth);
struct queue *aio_queue_open(unsigned depth);
