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
	struct queue nowhere; /* tells of requests whose ring is unknown */
	struct buffer scratch;
	bool follows_aio;
};

/* Only an address space that has used a ring has one. */
struct async_space {
	struct space *space;
	pid_t reader; /* a task that was in it */
	struct window *windows;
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

/* aio.c */
/* Makes known the contexts that a process has at the attach. */
void aio_discover(struct task *task);
/* Looks in those for completions of earlier requests, which the program may reap with no call. */
void aio_find_strays(struct async_space *space, struct task *task);
void aio_entered(struct task *task, const struct call_event *call, bool runs);
void aio_returning(struct task *task, const struct call_event *call, int64_t result);
/* Pairs new completions, but for the context that `call` is about. True if more are awaited. */
bool aio_harvest(struct async_space *space, struct task *task, const struct open_call *call);
void aio_close_all(struct async_space *space);
