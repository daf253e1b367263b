#include "capture/core/calls.h"

#include "base/clock.h"
#include "base/kernel.h"
#include "capture/core/tracer.h"

#define NOTICEABLE_TIME (100 * MILLISECOND)

enum {
	/* A handler that leaves by longjmp strands its call; the oldest is given up on. */
	MAX_SUSPENDED = 8,
};

static struct open_call *take_spare(struct tracer *tracer)
{
	struct open_call *call = tracer->spare_calls;

	if (!call)
		return NEW(struct open_call);
	tracer->spare_calls = call->outer;
	return call;
}

static void make_spare(struct tracer *tracer, struct open_call *call)
{
	call->outer = tracer->spare_calls;
	tracer->spare_calls = call;
}

struct open_call *call_prepare(struct task *task, struct model_context *context,
			       const struct raw_call *raw)
{
	struct tracer *tracer = task->tracer;
	struct open_call *call = take_spare(tracer);
	struct call_event *event = &call->model.event;

	if (!fetch_identify(event, raw->arch, raw->number, raw->args, &context->view->memory) ||
	    !trap_is_set(&tracer->traps.by_call[event->row->id])) {
		make_spare(tracer, call);
		return NULL;
	}
	call->raw = *raw;
	call->task = task;
	call->interrupted = false;
	call->selected = task->reported && tracer->options->calls.has[event->row->id] &&
			 !is_anonymous_mapping(event);
	call->tag = text_ref(task->tag);
	call->model.wants_offsets = call->selected;
	call->fetch.string_limit = call->selected ? tracer->options->string_limit : 0;
	fetch_entry(&call->fetch, event, &context->view->memory);
	model_resolve(context, &call->model);
	return call;
}

void call_begin(struct open_call *call, struct model_context *context, int64_t time)
{
	model_enter(context, &call->model);
	call->began = time;
	call->task->call = call;
	if (call->selected)
		DL_APPEND(call->task->tracer->unannounced, call);
}

void call_end(struct open_call *call, struct model_context *context, int64_t result, int64_t time)
{
	struct call_event *event = &call->model.event;
	bool failed = result_is_errno(result);

	if (!failed && event->arch == ARCH_I386 && event->row->result == RET_ADDRESS)
		result = (uint32_t)result;
	event->flags |= CALL_RETURNED;
	event->ret = failed ? -1 : result;
	event->error = failed ? (int)-result : 0;
	event->dur = MAX(time - call->began, (int64_t)0);
	call->task->call = NULL;
	context->view->now = tracer_wall_time(call->task->tracer, call->began);
	fetch_exit(&call->fetch, event, &context->view->memory);
	model_leave(context, &call->model);
}

static void send(const struct open_call *call, enum event_type type, int64_t dur)
{
	struct tracer *tracer = call->task->tracer;
	struct event event = tracer_event(tracer, call->task, type, call->began);

	event.tag = call->tag ? call->tag : tracer->tag;
	event.stack = call->stack;
	event.call = call->model.event;
	event.call.dur = dur;
	tracer_emit(tracer, &event);
}

static void delist(struct tracer *tracer, struct open_call *call)
{
	if (call->prev)
		DL_DELETE(tracer->unannounced, call);
	call->prev = NULL;
}

void call_emit(struct open_call *call)
{
	struct tracer *tracer = call->task->tracer;

	if (call->selected)
		send(call, EVENT_CALL, call->model.event.dur);
	delist(tracer, call);
	model_release(&call->model);
	stack_unref(TAKE(call->stack));
	text_release(&call->tag);
	make_spare(tracer, call);
}

static void abandon(struct open_call *call)
{
	struct model_context context = task_context(call->task);

	model_leave(&context, &call->model);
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
	const struct description *now = files_get(&call->task->files, event->source.fd);

	return !call->model.held[0] || call->model.held[0] == now ||
	       (!now && event->row->id == CALL_close);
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

void calls_announce(struct tracer *tracer)
{
	while (tracer->unannounced && tracer_is_recording(tracer) &&
	       tracer->now - tracer->unannounced->began >= NOTICEABLE_TIME) {
		struct open_call *call = tracer->unannounced;

		delist(tracer, call);
		send(call, EVENT_PENDING, tracer->now - call->began);
	}
}

void calls_deinit(struct tracer *tracer)
{
	while (tracer->spare_calls) {
		struct open_call *call = take_spare(tracer);

		model_call_deinit(&call->model);
		fetch_deinit(&call->fetch);
		free(call);
	}
}
