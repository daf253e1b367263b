#include "capture/async/uring.h"

#include "capture/async/discover.h"
#include "capture/async/opcodes.h"
#include "capture/async/register.h"

/* Copies `count` entries from `position` of a circular array. */
static bool read_entries(const struct ring_view *view, struct task *task, size_t start,
			 uint32_t entries, size_t size, uint32_t position, uint32_t count,
			 char *into)
{
	uint32_t first = position & (entries - 1);
	uint32_t part = MIN(count, entries - first);

	return ring_view_read(view, task, IORING_OFF_SQ_RING, start + first * size, into,
			      part * size) &&
	       (part == count || ring_view_read(view, task, IORING_OFF_SQ_RING, start,
						into + part * size, (count - part) * size));
}

static bool fds_have_moved(struct ring_view *view, const struct task *task)
{
	bool moved = task->files.table->changes != view->fd_changes;

	view->fd_changes = task->files.table->changes;
	/* Otherwise each close is a stop, at which the ring is read first. */
	return moved && task->tracer->extensions[EXTENSION_RECORDER];
}

bool uring_collect(struct ring_view *view, struct task *task, bool prompt, struct ring_state *state)
{
	struct ring *ring = view->ring;
	uint32_t entries = ring->params.cq_entries;
	size_t size = ring_cqe_size(ring);
	bool fds_moved = fds_have_moved(view, task);

	if (!ring_view_read_state(view, task, state))
		return false;

	uint32_t end = state->cq_tail;
	uint32_t count = MIN(end - ring->cq_seen, entries);

	if (!count)
		return true;

	char *copy = buffer_reserve(&async_of(task)->scratch, count * size);

	/* Reading the state again tells which of them were overwritten or reaped during the copy.
	 */
	if (!read_entries(view, task, ring->params.cq_off.cqes, entries, size, end - count, count,
			  copy) ||
	    !ring_view_read_state(view, task, state))
		return false;
	queue_read_clock(&ring->queue);

	uint32_t intact = MIN(count, entries - MIN(state->cq_tail - end, entries));
	uint32_t lost = end - ring->cq_seen - intact;

	for (uint32_t left = intact; left; left--) {
		struct io_uring_cqe cqe;

		memcpy(&cqe, copy + (count - left) * size, sizeof(cqe));
		if (!(cqe.flags & (CQE_NOTIF | CQE_SKIP)))
			queue_complete(&ring->queue,
				       &(struct completion){
					       .key.data = cqe.user_data,
					       .result = cqe.res,
					       .more = cqe.flags & IORING_CQE_F_MORE,
					       .prompt = prompt && count == 1,
					       .fresh = (int32_t)(end - left - state->cq_head) >= 0,
					       .fds_moved = fds_moved,
					       .reader = task,
				       });
		if (ring->params.flags & SETUP_CQE_MIXED && cqe.flags & CQE_32 && left > 1)
			left--;
	}
	ring->cq_seen = end;
	if (lost) {
		queue_report_loss(&ring->queue, task, LOSS_COMPLETIONS, lost);
		queue_resync(&ring->queue);
	}
	return true;
}

/* Requests that the kernel took and we did not see. */
static void catch_up(struct ring *ring, struct task *task, uint32_t head)
{
	if ((int32_t)(head - ring->sq_seen) > 0)
		queue_report_loss(&ring->queue, task, LOSS_SUBMISSIONS, head - ring->sq_seen);
	if ((int32_t)(head - ring->sq_seen) > 0 || !ring->submitters)
		ring->sq_seen = head;
}

static bool read_indexes(const struct ring_view *view, struct task *task, uint32_t *indexes,
			 uint32_t count)
{
	const struct ring *ring = view->ring;

	if (!(ring->params.flags & SETUP_NO_SQARRAY))
		return read_entries(view, task, ring->params.sq_off.array, ring->params.sq_entries,
				    sizeof(*indexes), ring->sq_seen, count, (char *)indexes);
	for (uint32_t i = 0; i < count; i++)
		indexes[i] = (ring->sq_seen + i) & (ring->params.sq_entries - 1);
	return true;
}

/*
 * Copies the entries, neighbours in one read, and returns how many. The kernel stops at a bad
 * index, which it takes out of the ring and drops: `drops` says whether one follows them.
 */
static uint32_t read_sqes(const struct ring_view *view, struct task *task, uint32_t count,
			  char *into, bool *drops)
{
	AUTO_FREE uint32_t *indexes = xcalloc(count, sizeof(*indexes));
	uint32_t entries = view->ring->params.sq_entries;
	size_t size = ring_sqe_size(view->ring);
	uint32_t done = 0;

	if (!read_indexes(view, task, indexes, count))
		return 0;
	while (done < count && indexes[done] < entries) {
		uint32_t run = 1;

		while (done + run < count && indexes[done + run] == indexes[done] + run &&
		       indexes[done + run] < entries)
			run++;
		if (!ring_view_read(view, task, IORING_OFF_SQES, indexes[done] * size,
				    into + done * size, run * size))
			break;
		done += run;
	}
	*drops = done < count && indexes[done] >= entries;
	return done;
}

static void offer(struct ring_view *view, struct task *task, uint32_t count)
{
	struct ring *ring = view->ring;
	size_t size = ring_sqe_size(ring);
	char *copy = buffer_reserve(&async_of(task)->scratch, count * size);
	bool follows_link = false;
	bool drops = false;
	size_t offered = 0;

	count = read_sqes(view, task, count, copy, &drops);
	for (uint32_t i = 0; i < count; i++, offered++) {
		struct io_uring_sqe sqe;

		memcpy(&sqe, copy + i * size, sizeof(sqe));

		bool links = sqe.flags & (IOSQE_IO_LINK | IOSQE_IO_HARDLINK);
		struct request *request = request_from_sqe(ring, task, &sqe, links || follows_link);

		if (links || follows_link)
			request->chain = follows_link ? ring->last_chain : ++ring->last_chain;
		request->cancels = links && !(sqe.flags & IOSQE_IO_HARDLINK);
		follows_link = links;
		ring_entry_effects(ring, task, &sqe, request);
		queue_offer(&ring->queue, request, (struct request_key){.data = sqe.user_data},
			    ring->sq_seen + i);
		if (ring->params.flags & SETUP_SQE_MIXED &&
		    (sqe.opcode == OPCODE_NOP128 || sqe.opcode == OPCODE_URING_CMD128))
			i++;
	}
	ring->sq_seen += count + drops;
	queue_stamp(&ring->queue, task, offered);
}

static void submit(struct task *task, struct async_task *own, uint32_t wanted)
{
	struct ring *ring = own->inside;
	struct ring_state state;

	if (ring->params.flags & IORING_SETUP_SQPOLL)
		return queue_report_loss(&ring->queue, task, LOSS_POLLED, NONE);
	if (!ring->params.sq_entries &&
	    (!wanted || queue_has_reported(&ring->queue, LOSS_UNREADABLE)))
		return;

	struct ring_view *view = ring_view_get(ring, task, own->fd);

	if ((!ring->params.sq_entries && !ring_infer_layout(view, task)) ||
	    !uring_collect(view, task, false, &state))
		return queue_report_loss(&ring->queue, task, LOSS_UNREADABLE, NONE);
	if (ring->params.flags & SETUP_SQ_REWIND) {
		ring->sq_seen = 0;
	} else {
		catch_up(ring, task, state.sq_head);
		wanted = MIN(wanted, (uint32_t)MAX((int32_t)(state.sq_tail - ring->sq_seen), 0));
	}
	if (!wanted)
		return;
	own->submits = true;
	ring->submitters++;
	offer(view, task, MIN(wanted, ring->params.sq_entries));
	fds_have_moved(view, task);
}

/* A registered ring is named by an index, which the fd model has taken for an fd. */
static struct ring *by_index(struct task *task, struct async_task *own, struct model_call *call)
{
	uint64_t index = call->event.args[0].value;

	if (index < REGISTERED_RINGS && !own->registered[index] &&
	    !task->tracer->options->command) {
		own->fd = rings_discover(async_of(task), task);
		ring_register_index(task, index, ring_discover(async_of(task), task, own->fd));
	}

	struct ring *ring = index < REGISTERED_RINGS ? own->registered[index] : NULL;
	struct file *file = ring && ring->description ? ring->description->file : NULL;

	file_replace(&call->event.args[0].file, file_ref(file));
	file_replace(&call->event.source.file, file_ref(file));
	call->event.source.fd = NONE;
	description_unref(TAKE(call->held[0]));
	return ring;
}

void uring_leave(struct task *task)
{
	struct async_task *own = async_task_of(task);

	if (!own->inside)
		return;
	own->inside->submitters -= own->submits;
	own->submits = false;
	TAKE(own->inside)->references--;
}

void uring_entered(struct task *task, struct open_call *call)
{
	const struct arg *args = call->model.event.args;
	bool enters = call->model.event.row->id == CALL_io_uring_enter;
	bool indexed = enters ? args[3].value & ENTER_REGISTERED_RING
			      : args[1].value & REGISTER_USE_REGISTERED_RING;
	struct async_task *own = async_task_of(task);

	uring_leave(task);
	if (!enters && !call->model.skipped)
		ring_registering(task, &call->model.event);
	own->fd = indexed ? NONE : (int)args[0].value;
	own->inside = indexed ? by_index(task, own, &call->model)
			      : ring_discover(async_of(task), task, own->fd);
	if (!own->inside)
		return;
	own->inside->references++;
	if (enters && !call->model.skipped)
		submit(task, own, (uint32_t)args[1].value);
}

static void created(struct task *task, struct open_call *call, int64_t result)
{
	struct io_uring_params params;

	if (!read_whole(task, call->model.event.args[1].value, &params, sizeof(params)))
		return;

	struct async_task *own = async_task_of(task);
	struct ring *ring = ring_new(async_of(task), NULL);

	if (!ring_set_params(ring, &params))
		queue_report_loss(&ring->queue, task, LOSS_UNREADABLE, NONE);
	if (params.flags & IORING_SETUP_SQPOLL)
		queue_report_loss(&ring->queue, task, LOSS_POLLED, NONE);
	if (params.flags & SETUP_REGISTERED_FD_ONLY) {
		/* The result is an index, which the fd model must not take for an fd. */
		call->model.skipped = true;
		ring_register_index(task, (uint64_t)result, ring);
	}
	/* It gets its description once the fd model has made one. */
	uring_leave(task);
	own->inside = ring;
	ring->references++;
}

static void returned_from_enter(struct task *task, struct async_task *own, const struct arg *args,
				int64_t result)
{
	struct ring *ring = own->inside;
	bool waited = args[3].value & IORING_ENTER_GETEVENTS && args[2].value;
	bool settles = own->submits && ring->submitters == 1;
	uint32_t head = ring->sq_seen;
	struct ring_state state;

	if (!ring->params.sq_entries || ring->params.flags & IORING_SETUP_SQPOLL)
		return;
	if (uring_collect(ring_view_get(ring, task, own->fd), task, waited || args[1].value == 1,
			  &state))
		head = state.sq_head;
	if (ring->params.flags & SETUP_SQ_REWIND)
		head = ring->sq_seen = (uint32_t)MAX(result, (int64_t)0);
	if (settles || !ring->submitters)
		queue_settle(&ring->queue, 0, head);
	else if (own->submits && (int32_t)(head - ring->sq_seen) >= 0)
		queue_settle(&ring->queue, task->tid, head);
	ring->submitters -= own->submits;
	own->submits = false;
	catch_up(ring, task, head);
}

void uring_returning(struct task *task, struct open_call *call, int64_t result)
{
	const struct call_event *event = &call->model.event;
	struct async_task *own = async_task_of(task);
	bool succeeded = result >= 0 && !call->model.skipped;

	if (event->row->id == CALL_io_uring_setup)
		return succeeded ? created(task, call, result) : uring_leave(task);
	if (event->row->id == CALL_io_uring_register) {
		if (own->inside && succeeded)
			ring_registered(own->inside, task, event, result);
	} else if (own->inside) {
		returned_from_enter(task, own, event->args, result);
	} else if (succeeded) {
		queue_report_loss(&async_of(task)->unknown_ring, task, LOSS_UNREADABLE, NONE);
	}
	uring_leave(task);
}
