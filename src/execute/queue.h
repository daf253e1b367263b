/* Asynchronous reads, writes and syncs of one thread, through io_uring or native AIO. */
#pragma once

#include "execute/step.h"

struct queue_completion {
	void *tag;
	int64_t result; /* bytes, or -errno */
};

/* Whoever pushes keeps no more in flight than the depth that it was opened with. */
struct async_queue {
	/* The kernel may not see the request until a reap() has to wait. Returns 0 or -errno. */
	int (*push)(struct async_queue *queue, const struct replay_step *step, void *buffer,
		    void *tag);
	/* Hands over what was pushed. */
	void (*flush)(struct async_queue *queue);
	/* Waits for one request: for ever if `timeout` is negative. False if none ended. */
	bool (*reap)(struct async_queue *queue, int64_t timeout,
		     struct queue_completion *completion);
	void (*close)(struct async_queue *queue);
};

/* NULL with errno set. */
struct async_queue *uring_queue_open(unsigned depth);
struct async_queue *aio_queue_open(unsigned depth);
