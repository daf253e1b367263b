/*
 * The requests in flight on one ring or AIO context, and the pairing of completions
 * with them. A result goes to a request only if no other could have had it.
 */
#pragma once

#include "capture/async/request.h"

/* Reasons for a gap. A queue reports each of the first six only once. */
enum loss {
	LOSS_POLLED,
	LOSS_UNREADABLE,
	LOSS_EARLIER,
	LOSS_SHARED_KEY,
	LOSS_SILENT,
	LOSS_UNMATCHED,
	/* These are reported each time, with a count. */
	LOSS_SUBMISSIONS,
	LOSS_COMPLETIONS,
};

/* Zero-initialise, and set `tracer`. */
struct request_queue {
	struct tracer *tracer;
	struct request *requests; /* oldest first */
	struct namesakes *by_key;
	struct namesakes *idle; /* keys with no request, kept as they are ambiguous; oldest first */
	size_t idle_count;
	uint32_t depth;
	uint32_t fd_requests; /* requests that will return an fd */
	uint32_t offers;      /* requests that the kernel may not have taken yet */
	unsigned reported_losses;
};

/*
 * Takes over a request at the entry of the call that submits it. Until queue_settle() it
 * is only an offer: the kernel may leave it in the ring. It can be paired at once,
 * since other threads see completions before that call returns.
 */
void queue_offer(struct request_queue *queue, struct request *request, struct request_key key,
		 uint32_t position);
/* Gives the last `count` offers their stack and their time. */
void queue_stamp(struct request_queue *queue, struct task *task, size_t count);
/*
 * Ends the offers of `tid`, or of all tasks if that is 0. Those before `position` were
 * submitted; the others are withdrawn.
 */
void queue_settle(struct request_queue *queue, pid_t tid, uint32_t position);

void queue_complete(struct request_queue *queue, const struct completion *completion);
/* A completion with this key and a result below `limit` may come from no request here. */
void queue_mark_ambiguous(struct request_queue *queue, struct request_key key, int64_t limit);
/* Completions were lost: gives up on each request that may have had its only one. */
void queue_resync(struct request_queue *queue);
/* Sends what is in flight without results. The queue can be used again, or freed. */
void queue_abandon(struct request_queue *queue);

static inline bool queue_has_reported(const struct request_queue *queue, enum loss loss)
{
	return queue->reported_losses & 1U << loss;
}

/* Sends a gap. `count` may be NONE. */
void queue_report_loss(struct request_queue *queue, const struct task *task, enum loss loss,
		       int64_t count);
/* Call after reading completions, so that the present is no earlier than any of them. */
void queue_read_clock(struct request_queue *queue);
