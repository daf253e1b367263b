/*
 * The requests in flight on one ring or AIO context, and the pairing of completions
 * with them. A result goes to a request only if no other could have had it.
 */
#pragma once

#include "capture/async/request.h"

/* Losses that a queue tells of once. */
enum loss {
	LOSS_POLLED,
	LOSS_UNREADABLE,
	LOSS_EARLIER,
	LOSS_SHARED_KEY,
	LOSS_SILENT,
	LOSS_STRAY,
	/* These are told each time, with a count. */
	LOSS_SUBMISSIONS,
	LOSS_COMPLETIONS,
};

/* Zero-initialise, and set `tracer`. */
struct queue {
	struct tracer *tracer;
	struct request *requests; /* oldest first */
	struct namesakes *by_key;
	struct namesakes *idle; /* those kept only for their doubt, oldest first */
	size_t idle_count;
	uint32_t depth;
	uint32_t makers; /* requests that will return an fd */
	uint32_t offers;
	unsigned told;
};

/*
 * Takes over a request at the entry of the call that submits it. It can be paired
 * at once, since other threads see completions before that call returns.
 */
void queue_offer(struct queue *queue, struct request *request, struct request_key key,
		 uint32_t position);
/* Gives the last `count` offers their stack and their time. */
void queue_stamp(struct queue *queue, struct task *task, size_t count);
/* Of the offers of `tid`, or of all if that is 0, the kernel took those before `position`. */
void queue_settle(struct queue *queue, pid_t tid, uint32_t position);

void queue_complete(struct queue *queue, const struct completion *completion);
/* A completion with this key and a result below `limit` may come from no request here. */
void queue_doubt(struct queue *queue, struct request_key key, int64_t limit);
/* Completions were lost: gives up on each request that may have had its only one. */
void queue_resync(struct queue *queue);
/* Sends what is in flight without results. The queue can be used again, or freed. */
void queue_abandon(struct queue *queue);

static inline bool queue_has_told(const struct queue *queue, enum loss loss)
{
	return queue->told & 1U << loss;
}

/* Sends a gap. `count` may be NONE. */
void queue_tell(struct queue *queue, const struct task *task, enum loss loss, int64_t count);
/* Call after reading completions, so that the present is no earlier than any of them. */
void queue_read_clock(struct queue *queue);
