#include "capture/async/queue.h"

#include "base/clock.h"
#include "capture/stacks/stacks.h"
#include "event/arguments.h"

enum {
	/* Without a limit, requests with one key that always overlap would be held for ever. */
	MAX_NAMESAKES = 4096,
	MAX_IDLE = 4096,
};

#define NO_DOUBT INT64_MIN

/*
 * Requests with one key. They are held until each has completed: if all results
 * were the same, it does not matter whose was whose.
 */
struct namesakes {
	struct request_key key;
	struct request *requests;
	size_t count;
	uint32_t awaited; /* completions still to come */
	bool has_result, results_differ;
	int64_t result;
	int64_t doubt_below;
	/* The offers that complete only on failure, and the highest of their failure limits. */
	size_t silent_offers;
	int64_t silent_limit;
	struct namesakes *prev, *next; /* among the idle; `prev` is NULL outside */
	UT_hash_handle hh;
};

void queue_report_loss(struct request_queue *queue, const struct task *task, enum loss loss,
		       int64_t count)
{
	static const char *const reasons[] = {
		[LOSS_POLLED] = "the requests of an io_uring with SQPOLL, which the kernel takes "
				"without a system call; turn SQPOLL off to see them",
		[LOSS_UNREADABLE] = "the requests of a ring that iotrace cannot find or read",
		[LOSS_EARLIER] = "io_uring requests that were in flight before their ring was seen",
		[LOSS_SHARED_KEY] = "the results of requests that were in flight with the same "
				    "user_data, and cannot be told apart",
		[LOSS_SILENT] = "the results of io_uring requests that skip their completion "
				"(IOSQE_CQE_SKIP_SUCCESS)",
		[LOSS_UNMATCHED] = "asynchronous requests of which only the completion was seen",
		[LOSS_SUBMISSIONS] = "io_uring requests that were submitted unseen, as by a "
				     "process that is not traced",
		[LOSS_COMPLETIONS] = "io_uring completions that were overwritten before iotrace "
				     "read them; a larger completion ring would keep them",
	};

	if ((loss < LOSS_SUBMISSIONS && queue_has_reported(queue, loss)) ||
	    !tracer_is_recording(queue->tracer))
		return;
	queue->reported_losses |= 1U << loss;
	tracer_emit_gap(queue->tracer, task,
			(struct gap_event){GAP_ASYNC, reasons[loss], count, NONE});
}

void queue_read_clock(struct request_queue *queue)
{
	/* Under --fast the present is the end of the last drain: later calls are still buffered. */
	if (!queue->tracer->extensions[EXTENSION_RECORDER])
		queue->tracer->now = clock_now();
}

static struct namesakes *find(const struct request_queue *queue, struct request_key key)
{
	struct namesakes *group;

	HASH_FIND(hh, queue->by_key, &key, sizeof(key), group);
	return group;
}

static void wake(struct request_queue *queue, struct namesakes *group)
{
	if (!group->prev)
		return;
	DL_DELETE(queue->idle, group);
	group->prev = NULL;
	queue->idle_count--;
}

static struct namesakes *find_or_add(struct request_queue *queue, struct request_key key)
{
	struct namesakes *group = find(queue, key);

	if (!group) {
		group = NEW(struct namesakes);
		group->key = key;
		group->doubt_below = NO_DOUBT;
		HASH_ADD(hh, queue->by_key, key, sizeof(key), group);
	}
	wake(queue, group);
	return group;
}

/* A short transfer counts as a failure, and so has a completion. */
static int64_t failure_limit(const struct request *request)
{
	const struct call_event *event = &request->call->model.event;
	int64_t requested = event->row->result == RET_BYTES ? call_requested(event) : 0;

	return requested == NONE ? INT64_MAX : requested;
}

static void count_silent_offer(const struct request *request)
{
	struct namesakes *group = request->namesakes;
	int64_t limit = failure_limit(request);

	group->silent_limit = group->silent_offers ? MAX(group->silent_limit, limit) : limit;
	group->silent_offers++;
}

static void end_offer(struct request_queue *queue, struct request *request)
{
	if (!request->offered)
		return;
	request->offered = false;
	request->namesakes->silent_offers -= request->silent;
	queue->offers--;
}

static struct request *take(struct request_queue *queue, struct request *request)
{
	struct namesakes *group = request->namesakes;

	DL_DELETE2(group->requests, request, prev_namesake, next_namesake);
	DL_DELETE(queue->requests, request);
	group->count--;
	end_offer(queue, request);
	queue->fd_requests -= request->call->model.event.row->result == RET_FD;
	return request;
}

static void await_fewer(struct request_queue *queue, struct namesakes *group)
{
	if (group->awaited) {
		group->awaited--;
		queue->depth--;
	}
}

/* If nothing more is awaited, sends the group's requests. The group may be freed. */
static void conclude(struct request_queue *queue, struct namesakes *group, struct task *reader)
{
	struct completion common = {.result = group->result, .fds_moved = true, .reader = reader};
	bool proved = group->has_result && !group->results_differ;

	if (group->awaited)
		return;
	if (group->requests && group->results_differ)
		queue_report_loss(queue, reader, LOSS_SHARED_KEY, NONE);
	while (group->requests) {
		struct request *request = take(queue, group->requests);

		if (proved)
			request_complete(request, &common);
		else
			request_abandon(request);
	}
	group->has_result = group->results_differ = false;
	if (group->doubt_below != NO_DOUBT) {
		DL_APPEND(queue->idle, group);
		if (++queue->idle_count <= MAX_IDLE)
			return;
		group = queue->idle;
		wake(queue, group);
	}
	HASH_DEL(queue->by_key, group);
	free(group);
}

void queue_mark_ambiguous(struct request_queue *queue, struct request_key key, int64_t limit)
{
	struct namesakes *group = find_or_add(queue, key);

	group->doubt_below = MAX(group->doubt_below, limit);
	conclude(queue, group, NULL);
}

void queue_offer(struct request_queue *queue, struct request *request, struct request_key key,
		 uint32_t position)
{
	struct namesakes *group = find_or_add(queue, key);

	if (group->count >= MAX_NAMESAKES && !group->requests->offered) {
		queue_report_loss(queue, NULL, LOSS_SHARED_KEY, NONE);
		request_abandon(take(queue, group->requests));
	}
	DL_APPEND2(group->requests, request, prev_namesake, next_namesake);
	DL_APPEND(queue->requests, request);
	group->count++;
	group->awaited++;
	request->namesakes = group;
	request->position = position;
	request->offered = true;
	request->call->model.event.depth = ++queue->depth;
	queue->offers++;
	if (request->silent)
		count_silent_offer(request);
	queue->fd_requests += request->call->model.event.row->result == RET_FD;
}

void queue_stamp(struct request_queue *queue, struct task *task, size_t count)
{
	bool selected = false;
	size_t left = count;

	for (const struct request *request = queue->requests; left && !selected; left--) {
		request = request->prev;
		selected = request->call->selected;
	}

	struct stack *stack = selected ? task_stack(task) : NULL;
	int64_t now = clock_now();

	for (struct request *request = queue->requests; count; count--) {
		request = request->prev;
		request->call->stack = stack_ref(stack);
		request->call->began = now;
	}
	stack_unref(stack);
}

/* Sends a request without a result, though a completion with one below `limit` may yet come. */
static void give_up(struct request_queue *queue, struct request *request, int64_t limit)
{
	struct namesakes *group = request->namesakes;

	group->doubt_below = MAX(group->doubt_below, limit);
	request_abandon(take(queue, request));
	await_fewer(queue, group);
}

static struct request *first_offer(const struct request_queue *queue)
{
	struct request *request = queue->requests;

	for (uint32_t left = queue->offers; left; left -= request->offered)
		request = request->prev;
	return queue->offers ? request : NULL;
}

void queue_settle(struct request_queue *queue, pid_t tid, uint32_t position)
{
	AUTO_FREE struct request_key *touched = NULL;
	size_t count = 0;
	size_t capacity = 0;

	for (struct request *next, *request = first_offer(queue); request; request = next) {
		struct namesakes *group = request->namesakes;

		next = request->next;
		if (!request->offered || (tid && request->call->actor.tid != tid))
			continue;
		end_offer(queue, request);
		if ((int32_t)(request->position - position) >= 0) {
			request_withdraw(take(queue, request));
			await_fewer(queue, group);
		} else if (request->silent) {
			queue_report_loss(queue, task_find(queue->tracer, request->call->actor.tid),
					  LOSS_SILENT, NONE);
			give_up(queue, request, failure_limit(request));
		} else {
			continue;
		}
		GROW(touched, capacity, count + 1);
		touched[count++] = group->key;
	}
	/* Afterwards, since this takes requests out of the list. */
	for (size_t i = 0; i < count; i++)
		queue_mark_ambiguous(queue, touched[i], NO_DOUBT);
}

/* When a silent request fails, those linked after it are cancelled without completions. */
static void end_chain(uint64_t chain, struct request *request)
{
	for (; request && request->chain == chain; request = request->next) {
		if (request->offered && !request->silent)
			count_silent_offer(request);
		request->silent = true;
	}
}

/* Whether it may come from a request with the same key that completes only on failure. */
static bool is_doubtful(const struct namesakes *group, int64_t result)
{
	return result < group->doubt_below ||
	       (group->count > 1 && group->silent_offers && result < group->silent_limit);
}

static void complete_sole(struct request_queue *queue, struct namesakes *group,
			  const struct completion *completion)
{
	struct request *request = group->requests;
	struct completion own = *completion;

	own.more &= !request->zero_copy;
	if (own.more)
		return request_complete(request, &own);
	if (request->silent && request->cancels)
		end_chain(request->chain, request->next);
	request_complete(take(queue, request), &own);
	await_fewer(queue, group);
	conclude(queue, group, completion->reader);
}

void queue_complete(struct request_queue *queue, const struct completion *completion)
{
	struct namesakes *group = find(queue, completion->key);

	if (!group || !group->requests) {
		if (!group || completion->result >= group->doubt_below)
			queue_report_loss(queue, completion->reader, LOSS_UNMATCHED, NONE);
		return;
	}

	bool doubtful = is_doubtful(group, completion->result);

	if (group->count == 1 && group->awaited == 1 && !group->has_result && !doubtful)
		return complete_sole(queue, group, completion);

	bool more = completion->more && !group->requests->zero_copy;

	group->results_differ |=
		doubtful || more || (group->has_result && group->result != completion->result);
	group->has_result = true;
	group->result = completion->result;
	if (more)
		return queue_report_loss(queue, completion->reader, LOSS_SHARED_KEY, NONE);
	await_fewer(queue, group);
	conclude(queue, group, completion->reader);
}

void queue_resync(struct request_queue *queue)
{
	struct namesakes *group;
	struct namesakes *next;

	HASH_ITER (hh, queue->by_key, group, next) {
		if (!group->requests || (group->count == 1 && group->requests->repeats))
			continue;
		while (group->requests)
			give_up(queue, group->requests, NO_DOUBT);
		queue->depth -= group->awaited;
		HASH_DEL(queue->by_key, group);
		free(group);
	}
}

void queue_abandon(struct request_queue *queue)
{
	while (queue->requests) {
		if (queue->requests->namesakes->has_result)
			queue_report_loss(queue, NULL, LOSS_SHARED_KEY, NONE);
		request_abandon(take(queue, queue->requests));
	}
	HASH_RELEASE(queue->by_key, free);
	*queue = (struct request_queue){.tracer = queue->tracer,
					.reported_losses = queue->reported_losses};
}
