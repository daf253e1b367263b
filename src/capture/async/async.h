/* What io_uring and AIO keep in the tracer, in each address space and in each task. */
#pragma once

#include "capture/async/queue.h"
#include "capture/core/calls.h"

enum { REGISTERED_RINGS = 16 };

struct async {
	struct extension extension;
	struct tracer *tracer;
	struct ring *rings;
	struct async_space *spaces;
	struct request_queue unknown_ring; /* only for reporting gaps where the ring is unknown */
	struct buffer scratch;
	bool follows_aio;
};

/* Only an address space that has used a ring has one. */
struct async_space {
	struct space *space;
	pid_t reader; /* a task that was in it */
	struct ring_view *views;
	struct aio_context *contexts;
	struct async_space *prev, *next;
};

struct async_task {
	struct ring *registered[REGISTERED_RINGS];
	struct ring *inside; /* the ring of its call in flight */
	int fd;		     /* by which that call names it, or NONE */
	bool submits;
};

static inline struct async *async_of(const struct task *task)
{
	return container_of(task->tracer->extensions[EXTENSION_ASYNC], struct async, extension);
}

/* These make it if there is none. */
struct async_space *async_space_of(struct task *task) NEVER_NULL;
struct async_task *async_task_of(struct task *task) NEVER_NULL;
