#include "capture/core/calls.h"

#include <errno.h>

#include "base/clock.h"

/* A delay is long if it lasts this much, and so much more for each task that must be looked at. */
#define LONG_DELAY MILLISECOND
#define LONG_DELAY_PER_TASK (10 * MICROSECOND)

/* A handler that leaves by longjmp strands its call; the oldest is given up on. */
enum { MAX_SUSPENDED = 8 };

struct open_call *task_prepare_call(struct task *task, struct model_context *context,
				    const struct raw_call *raw)
{
	struct tracer *tracer = task->tracer;
	struct actor actor = task_actor(task);
	struct call_event event;

	if (!fetch_identify(&event, raw->arch, raw->number, raw->args, &context->view->memory) ||
	    !trap_is_set(&tracer->traps.by_call[event.row->id]))
		return NULL;

	bool selected = task_is_reported(task) && tracer->options->calls.has[event.row->id] &&
			(tracer->options->anonymous_maps || !is_anonymous_mapping(&event));

	if (tracer->options->ips)
		event.ip = raw->ip;

	struct open_call *call = call_new(&tracer->pipeline, &event, &actor, selected);

	call->raw = *raw;
	call->owner = task;
	call_resolve(call, context, &context->view->memory);
	return call;
}

void task_begin_call(struct open_call *call, struct model_context *context, int64_t time)
{
	call_begin(call, context, time);
	call_task(call)->call = call;
}

static void update_actor(struct open_call *call)
{
	const struct task *task = call_task(call);

	if (call->actor.tid != task->tid || call->actor.comm != task->comm)
		call_rename_actor(call, task->tid, task->comm);
}

void task_end_call(struct open_call *call, struct model_context *context, int64_t result,
		   int64_t time)
{
	struct task *task = call_task(call);

	task->call = NULL;
	call_end(call, context, &context->view->memory, result, time);
	EACH_EXTENSION(task->tracer, call_ended, task, call, &context->view->memory);
	update_actor(call);
}

/* To the model it is a failure, but for a close, whose fd the model has already let go of. */
void task_retract_call(struct task *task)
{
	struct model_context context = task_context(task);
	struct open_call *call = task->call;
	const struct call_event *event = &call->model.event;

	if (call->selected && !call->prev) {
		call->interrupted = true;
		return;
	}
	task_end_call(call, &context, -EINTR, call->began);
	if (event->row->action == DOES_CLOSE && call->model.held[0])
		files_set(&task->files, event->source.fd, description_ref(call->model.held[0]));
	call->selected = false;
	call_emit(call);
}

static void abandon(struct open_call *call)
{
	struct model_context context = task_context(call_task(call));

	call_give_up(call, &context);
	update_actor(call);
	call_emit(call);
}

static void abandon_suspended(struct open_call *call)
{
	call->model.event.flags |= CALL_LEFT;
	abandon(call);
}

void call_suspend(struct task *task)
{
	struct open_call **link = &task->suspended;

	task->call->outer = task->suspended;
	task->suspended = TAKE(task->call);
	for (size_t depth = 0; *link && depth < MAX_SUSPENDED; depth++)
		link = &(*link)->outer;
	if (*link)
		abandon_suspended(TAKE(*link));
}

static bool same_call(const struct raw_call *a, const struct raw_call *b)
{
	return a->ip == b->ip && a->sp == b->sp && a->number == b->number &&
	       memcmp(a->args, b->args, sizeof(a->args)) == 0;
}

/* The handler may have put another file behind the fd. A close has emptied the slot itself. */
static bool same_file(const struct open_call *call)
{
	const struct call_event *event = &call->model.event;
	const struct description *now = files_get(&call_task(call)->files, event->source.fd);

	return !call->model.held[0] || call->model.held[0] == now ||
	       (!now && event->row->action == DOES_CLOSE);
}

bool call_take_up(struct task *task, const struct raw_call *raw)
{
	for (struct open_call **link = &task->suspended; *link; link = &(*link)->outer) {
		if (same_call(&(*link)->raw, raw) && same_file(*link)) {
			task->call = *link;
			task->call->interrupted = false;
			*link = task->call->outer;
			return true;
		}
	}
	return false;
}

void call_abandon(struct task *task)
{
	if (task->call)
		abandon(TAKE(task->call));
}

void calls_abandon(struct task *task)
{
	call_abandon(task);
	while (task->suspended) {
		struct open_call *call = task->suspended;

		task->suspended = call->outer;
		abandon_suspended(call);
	}
}

/* The waiter takes a task that is not traced for one that has ended. */
static bool waits_at_stop(const struct task *task)
{
	return !task->detached && waiter_has_stop(&task->tracer->loop.waiter, task->tid);
}

/* An injected delay counts, and a record may tell when its call returned. */
static bool is_timed_by_stop(const struct open_call *call)
{
	return call && !(call->model.event.flags & CALL_INJECTED) && !call->returned_at;
}

void calls_discount_delay(struct tracer *tracer, int64_t since)
{
	if (clock_now() - since < LONG_DELAY + LONG_DELAY_PER_TASK * HASH_COUNT(tracer->tasks))
		return;
	/* A signal may have stopped a task in a recorded call, of which only its ring knows. */
	for (const struct task *task = tracer->tasks; task && tracer->engine;
	     task = task->hh.next) {
		if (!task->in_syscall && task_is_reported(task) && waits_at_stop(task)) {
			tracer->engine->flush(tracer->engine);
			break;
		}
	}

	int64_t now = clock_now();

	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if (is_timed_by_stop(task->call) && waits_at_stop(task))
			task->call->overlooked += now - MAX(since, task->call->began);
}
