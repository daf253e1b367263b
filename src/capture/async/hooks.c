/* Shows io_uring and AIO requests as calls: the hooks, and when each ring is read. */
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "capture/async/aio.h"
#include "capture/async/discover.h"
#include "capture/async/register.h"
#include "capture/async/uring.h"

/* At a stop, how many rings are read besides those that it may matter to. The tick reads all. */
enum { OTHER_RINGS = 4 };

static struct async *async_from(struct extension *extension)
{
	return container_of(extension, struct async, extension);
}

static struct async_space *known_space(const struct task *task)
{
	return task_is_modelled(task) ? task->process->space->slots[EXTENSION_ASYNC] : NULL;
}

/* A running task may have been killed, which says nothing about its ring. */
static void collect_or_close(struct async_space *space, struct ring_view *view, struct task *task,
			     bool is_stopped)
{
	struct ring_view before = *view;
	struct ring_state state;
	char byte;

	if (uring_collect(view, task, false, &state))
		return;
	if (read_whole(task, task->raw.ip, &byte, 1) && (is_stopped || !view->ring->submitters))
		ring_view_close(space, view);
	else
		*view = before;
}

/* True if completions are still awaited. */
static bool collect_all(struct async_space *space, struct task *task, bool idle_too)
{
	bool awaits = aio_collect(space, task, NULL);
	struct ring_view *view;
	struct ring_view *next;

	aio_find_unseen(space, task);
	DL_FOREACH_SAFE (space->views, view, next) {
		const struct ring *ring = view->ring;

		if (ring->queue.requests ||
		    (idle_too && !(ring->params.flags & IORING_SETUP_SQPOLL)))
			collect_or_close(space, view, task, idle_too);
		awaits |= ring->queue.requests != NULL;
	}
	return awaits;
}

static void stopped(struct extension *extension UNUSED, struct task *task, int wait_status)
{
	struct async_space *space = known_space(task);

	/* At the exec event the memory is no longer that of the space. */
	if (!space || !WIFSTOPPED(wait_status) || wait_status >> 16 == PTRACE_EVENT_EXEC)
		return;

	const struct async_task *own = task->slots[EXTENSION_ASYNC];
	size_t others = 0;
	struct ring_view *view;
	struct ring_view *next;

	aio_collect(space, task, task->call);
	DL_FOREACH_SAFE (space->views, view, next) {
		const struct request_queue *queue = &view->ring->queue;

		if (!queue->requests || (own && own->inside == view->ring && task->call))
			continue;
		if (view->user == task->tid || queue->fd_requests || others++ < OTHER_RINGS)
			collect_or_close(space, view, task, true);
	}
}

static void attached(struct extension *extension, struct task *task)
{
	if (task != task->process->threads)
		return;
	/* With SQPOLL, or when the program only reaps, there may never be a call to find one by. */
	rings_discover(async_from(extension), task);
	if (async_from(extension)->follows_aio)
		aio_discover(task);
}

static bool is_aio_call(enum call_id id)
{
	return id == CALL_io_submit || id == CALL_io_getevents || id == CALL_io_pgetevents ||
	       id == CALL_io_pgetevents_time64 || id == CALL_io_cancel || id == CALL_io_destroy;
}

static void call_entered(struct extension *extension, struct task *task, struct open_call *call)
{
	enum call_id id = call->model.event.row->id;
	struct async_space *space = known_space(task);

	if (id == CALL_io_uring_enter || id == CALL_io_uring_register) {
		uring_entered(task, call);
	} else if (is_aio_call(id) && async_from(extension)->follows_aio) {
		aio_entered(task, &call->model.event, !call->model.skipped);
	} else if (id == CALL_io_uring_setup) {
		/* The new ring may get the address of one that is gone. */
		if (space)
			collect_all(space, task, true);
		rings_sweep(async_from(extension));
	} else if (space && (id == CALL_munmap || call->model.event.row->action == DOES_EXEC)) {
		collect_all(space, task, false);
	}
}

static void call_returning(struct extension *extension, struct task *task, struct open_call *call,
			   int64_t *result)
{
	enum call_id id = call->model.event.row->id;

	if (id == CALL_io_uring_enter || id == CALL_io_uring_register || id == CALL_io_uring_setup)
		uring_returning(task, call, *result);
	else if (is_aio_call(id) && async_from(extension)->follows_aio)
		aio_returning(task, &call->model.event, *result);
}

/* Keeps the views' addresses true, as far as the calls that change them are seen. */
static void follow_mapping(struct async *async, struct async_space *space,
			   const struct model_call *call)
{
	const struct call_event *event = &call->event;
	const struct ring *mapped = ring_find(async, call->held[0]);
	uint64_t start = event->op == OP_MAP ? (uint64_t)event->ret : event->args[0].value;

	for (struct ring_view *view = space->views; view; view = view->next) {
		if (view->rings - start < event->args[1].value)
			view->rings = 0;
		if (view->sqes - start < event->args[1].value)
			view->sqes = 0;
		if (view->ring == mapped && event->args[5].value == IORING_OFF_SQ_RING)
			view->rings = start;
		if (view->ring == mapped && event->args[5].value == IORING_OFF_SQES)
			view->sqes = start;
	}
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	const struct call_event *event = &call->model.event;
	const struct async_task *own = task->slots[EXTENSION_ASYNC];
	struct async_space *space = known_space(task);

	if (event->row->id == CALL_io_uring_setup && own && own->inside) {
		if (event->result)
			own->inside->description =
				description_ref(files_get(&task->files, (int)event->ret));
		uring_leave(task);
	} else if (space && !event->error &&
		   (event->row->id == CALL_munmap || event->op == OP_MAP)) {
		follow_mapping(async_from(extension), space, &call->model);
	}
}

static void close_all(struct async_space *space)
{
	aio_close_all(space);
	while (space->views)
		ring_view_close(space, space->views);
}

static bool is_last_user(const struct task *task)
{
	for (const struct task *thread = task->process->threads; thread; thread = thread->next)
		if (thread != task && !task_is_exiting(thread))
			return false;
	return task->process->space->references == 1;
}

static void collect_last(struct extension *extension UNUSED, struct task *task)
{
	struct async_space *space = known_space(task);

	if (!space)
		return;
	collect_all(space, task, false);
	/* Now, so that the requests come before the process's exit. */
	if (task_is_exiting(task) && is_last_user(task))
		close_all(space);
}

static void forget_task(struct extension *extension UNUSED, struct task *task)
{
	if (!task->slots[EXTENSION_ASYNC])
		return;
	uring_leave(task);
	for (size_t i = 0; i < REGISTERED_RINGS; i++)
		ring_register_index(task, i, NULL);
	free(TAKE(task->slots[EXTENSION_ASYNC]));
}

static void space_freed(struct extension *extension, struct space *freed)
{
	struct async_space *space = freed->slots[EXTENSION_ASYNC];

	if (!space)
		return;
	close_all(space);
	DL_DELETE(async_from(extension)->spaces, space);
	free(space);
}

static bool can_read(const struct task *task, const struct async_space *space)
{
	return task && task->process->space == space->space && task_is_modelled(task) &&
	       !task_is_exiting(task) &&
	       !(task->row && task->row->action == DOES_EXEC && task->call);
}

static struct task *reader_of(const struct async *async, struct async_space *space)
{
	struct task *task = task_find(async->tracer, space->reader);

	if (can_read(task, space))
		return task;
	for (task = async->tracer->tasks; task && !can_read(task, space);)
		task = task->hh.next;
	space->reader = task ? task->tid : 0;
	return task;
}

static bool tick(struct extension *extension)
{
	struct async *async = async_from(extension);
	bool awaits = false;

	for (struct async_space *space = async->spaces; space; space = space->next) {
		struct task *reader =
			space->views || space->contexts ? reader_of(async, space) : NULL;

		awaits |= reader && collect_all(space, reader, false);
	}
	rings_sweep(async);
	return awaits;
}

static void finish(struct extension *extension)
{
	tick(extension);
	for (struct async_space *space = async_from(extension)->spaces; space; space = space->next)
		close_all(space);
}

static void free_async(struct extension *extension)
{
	struct async *async = async_from(extension);

	while (async->rings)
		ring_free(async, async->rings);
	buffer_deinit(&async->scratch);
	free(async);
}

static bool selects_aio_requests(const struct call_set *set)
{
	static const enum call_id rows[] = {
		CALL_read,  CALL_pread64,   CALL_readv,	    CALL_preadv,  CALL_preadv2,
		CALL_write, CALL_pwrite64,  CALL_writev,    CALL_pwritev, CALL_pwritev2,
		CALL_fsync, CALL_fdatasync, CALL_io_request};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (set->has[rows[i]])
			return true;
	return set->classes & CLASS_ASYNC;
}

static void add_traps(struct traps *traps, bool follows_aio)
{
	/* Whatever is selected: a ring can open, close and rename. */
	traps_add(traps, CALL_io_uring_setup);
	traps_add(traps, CALL_io_uring_enter);
	traps_add(traps, CALL_io_uring_register);
	/*
	 * A ring is read once more before it is unmapped.
	 * Programs pass its exact length, which
	 * other mappings seldom have: an odd multiple of 64, or a small multiple.
	 */
	traps_add_if(traps, CALL_munmap, (struct trap_condition){1, 0x7f, 0x40});
	traps_add_if(traps, CALL_munmap, (struct trap_condition){1, ~0x7c0U, 0});
	for (enum call_id id = 0; id < CALL_COUNT && follows_aio; id++)
		if (is_aio_call(id))
			traps_add(traps, id);
}

int async_init(struct tracer *tracer)
{
	struct async *async = NEW(struct async);

	async->tracer = async->unknown_ring.tracer = tracer;
	async->follows_aio = selects_aio_requests(&tracer->options->calls);
	async->extension = (struct extension){
		.stopped = stopped,
		.attached = attached,
		.executed = forget_task,
		.call_entered = call_entered,
		.call_returning = call_returning,
		.call_returned = call_returned,
		.detaching = collect_last,
		.exiting = collect_last,
		.task_freed = forget_task,
		.space_freed = space_freed,
		.tick = tick,
		.finish = finish,
		.free = free_async,
	};
	tracer->extensions[EXTENSION_ASYNC] = &async->extension;
	add_traps(&tracer->traps, async->follows_aio);
	return 0;
}
