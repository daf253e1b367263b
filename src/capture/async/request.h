/* One asynchronous request, from its submission to its event, as the call that it stands for. */
#pragma once

#include "capture/async/slots.h"
#include "capture/core/task.h"

/* What a completion names its request by. */
struct request_key {
	uint64_t data;
	uint64_t iocb; /* 0 for io_uring */
};

/* Slots that were given their new files at the submission, for the requests that follow. */
struct refill {
	struct fd_table *slots; /* or NULL */
	int64_t first, count;
};

struct request {
	struct open_call *call; /* holds the event */
	struct tracer *tracer;
	bool renames; /* it is among the model's `renames_in_flight` */

	bool silent;	   /* it completes visibly only if it fails */
	bool zero_copy;	   /* what follows its first completion is only a notification */
	bool repeats;	   /* it is known to be multishot */
	bool picks_buffer; /* the kernel chooses where the data goes */
	uint32_t overhead; /* of its result, the bytes that are not data */
	bool cancels;	   /* if it fails, the request linked after it is not run */
	uint64_t chain;	   /* shared by linked requests; else 0 */

	struct fd_table *slots; /* its ring's, if it makes a direct descriptor in place of an fd */
	int slot;		/* where it puts that, or NONE if the result will say */
	struct refill refill;

	/* For queue.c. */
	uint32_t position; /* in its submission */
	bool offered;	   /* the kernel may not have taken it */
	struct namesakes *namesakes;
	struct request *prev, *next;
	struct request *prev_namesake, *next_namesake;
};

struct completion {
	struct request_key key;
	int64_t result;
	bool more;   /* the request stays in flight */
	bool prompt; /* it was seen as it happened */
	bool fresh;  /* the program has not had it yet, so its buffers hold what the kernel put */
	bool fds_moved;	     /* unseen since, so an fd that it names may be another file by now */
	struct task *reader; /* through which it was read; it may be running */
};

/* The caller fills in the arguments' values, then calls the next two. `task` is stopped. */
struct request *request_new(struct task *task, enum call_id id, enum async_kind kind) NEVER_NULL;
/* Fetches the arguments and finds their files. */
void request_resolve(struct request *request, struct task *task, struct memory *memory);
void request_begin(struct request *request, struct task *task);

/* Makes an argument that was resolved as fd -1 stand for a slot of a ring's own table. */
void request_use_slot(struct request *request, size_t index, int slot,
		      struct description *description);

/* Sends the event of one completion. The request is freed unless there are `more`. */
void request_complete(struct request *request, const struct completion *completion);
/* These free it: with an event that has no result, or as never submitted. */
void request_abandon(struct request *request);
void request_withdraw(struct request *request);

struct transfer {
	bool writes, vectored;
	int fd;
	uint64_t address, length;
	int64_t offset;
	uint32_t flags; /* RWF_* */
};

/* A read or write, on the row that suits it and its file, which may be NULL. */
struct request *request_new_transfer(struct task *task, enum async_kind kind,
				     const struct transfer *transfer,
				     const struct description *description) NEVER_NULL;
/* After request_begin(): leaves out an offset that the kernel will ignore. */
void request_check_append(struct request *request, uint32_t flags);

static inline bool read_whole(struct task *task, uint64_t address, void *into, size_t size)
{
	return task->view.memory.read(&task->view.memory, address, into, size) == size;
}
