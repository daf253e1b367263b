#include "model/pipeline.h"

#include "base/hash.h"
#include "base/kernel.h"
#include "event/arguments.h"
#include "model/effects.h"

#define NOTICEABLE_TIME (100 * MILLISECOND)

/* A spare call keeps its buffers, so that the next one allocates nothing. */
static struct open_call *take_spare(struct pipeline *pipeline)
{
	struct open_call *call = pipeline->spare;

	if (!call)
		return NEW(struct open_call);
	pipeline->spare = call->outer;
	return call;
}

void pipeline_deinit(struct pipeline *pipeline)
{
	while (pipeline->spare) {
		struct open_call *call = take_spare(pipeline);

		model_call_deinit(&call->model);
		fetch_deinit(&call->fetch);
		free(call);
	}
	while (pipeline->emitter.backlog.first)
		backlog_drop_first(&pipeline->emitter.backlog);
	model_deinit(&pipeline->model);
	text_release(&pipeline->emitter.tag);
}

struct open_call *call_new(struct pipeline *pipeline, const struct call_event *event,
			   const struct actor *actor, bool selected)
{
	struct open_call *call = take_spare(pipeline);

	call->model.event = *event;
	call->model.wants_offsets = selected;
	call->fetch.string_limit = selected ? pipeline->string_limit : 0;
	call->pipeline = pipeline;
	call->actor =
		(struct actor){actor->pid, actor->tid, text_ref(actor->comm), text_ref(actor->tag)};
	call->selected = selected;
	call->overlooked = call->returned_at = 0;
	call->owner = NULL;
	call->interrupted = false;
	return call;
}

struct open_call *call_repeat(const struct open_call *call)
{
	struct open_call *copy =
		call_new(call->pipeline, &call->model.event, &call->actor, call->selected);
	struct call_event *event = &copy->model.event;

	for (size_t i = 0; i < CALL_MAX_ARGS; i++)
		file_ref(event->args[i].file);
	file_ref(event->source.file);
	file_ref(event->target.file);
	event->inner_fd_count = 0;
	copy->stack = stack_ref(call->stack);
	copy->began = call->began;
	return copy;
}

void call_rename_actor(struct open_call *call, pid_t tid, struct text *comm)
{
	call->actor.tid = tid;
	text_replace(&call->actor.comm, text_ref(comm));
}

void call_resolve(struct open_call *call, struct model_context *context, struct memory *memory)
{
	fetch_entry(&call->fetch, &call->model.event, memory);
	model_resolve(context, &call->model);
}

void call_begin(struct open_call *call, struct model_context *context, int64_t time)
{
	model_enter(context, &call->model);
	call->began = time;
	/* A request in flight blocks nobody. */
	if (call->selected && call->model.event.async == ASYNC_NONE)
		DL_APPEND(call->pipeline->unannounced, call);
}

/* Without a view, the model can only put in doubt what the call may have changed. */
static void leave(struct open_call *call, struct model_context *context)
{
	struct call_event *event = &call->model.event;

	if (context->view) {
		context->view->now = emitter_wall_time(&call->pipeline->emitter, call->began);
		model_leave(context, &call->model);
		return;
	}
	call->model.skipped = true;
	call->model.wants_offsets = false;
	model_leave(context, &call->model);
	event->bytes = call_bytes_moved(event);
	if (effect_of(event->row) == EFFECT_NAME)
		model_all_names_changed(context->model);
}

void call_end(struct open_call *call, struct model_context *context, struct memory *memory,
	      int64_t result, int64_t time)
{
	struct call_event *event = &call->model.event;
	bool failed = result_is_errno(result);

	if (!failed && event->arch == ARCH_I386 && event->row->result == RET_ADDRESS)
		result = (uint32_t)result;
	event->flags |= CALL_RETURNED;
	event->ret = failed ? -1 : result;
	event->error = failed ? (int)-result : 0;
	event->dur = MAX(time - call->began - call->overlooked, (int64_t)0);
	if (memory)
		fetch_exit(&call->fetch, event, memory);
	leave(call, context);
	if (call->pipeline->ended)
		call->pipeline->ended(call->pipeline, call);
}

void call_give_up(struct open_call *call, struct model_context *context)
{
	leave(call, context);
}

static void send(const struct open_call *call, enum event_type type, int64_t dur)
{
	struct emitter *emitter = &call->pipeline->emitter;
	struct event event;

	emitter_stamp(emitter, &event, &call->actor, type, call->began);
	event.stack = call->stack;
	event.call = call->model.event;
	event.call.dur = dur;
	/* Events are in the order of their ends, so no more comes off than keeps that true. */
	if (type == EVENT_CALL && call->overlooked && dur != NONE &&
	    event_time(&event) < emitter->latest) {
		event.call.dur = MIN(emitter->latest - event.ts, dur + call->overlooked);
		if (event.call.dur - dur >= NOTICEABLE_TIME)
			event.call.flags |= CALL_DUR_IS_BOUND;
	}
	emitter_send(emitter, &event);
}

static void delist(struct pipeline *pipeline, struct open_call *call)
{
	if (call->prev)
		DL_DELETE(pipeline->unannounced, call);
	call->prev = NULL;
}

void call_emit(struct open_call *call)
{
	struct pipeline *pipeline = call->pipeline;

	if (call->selected)
		send(call, EVENT_CALL, call->model.event.dur);
	delist(pipeline, call);
	model_release(&call->model);
	stack_unref(TAKE(call->stack));
	text_release(&call->actor.comm);
	text_release(&call->actor.tag);
	call->outer = pipeline->spare;
	pipeline->spare = call;
}

void pipeline_announce(struct pipeline *pipeline, int64_t now)
{
	while (pipeline->unannounced && emitter_is_recording(&pipeline->emitter) &&
	       now - pipeline->unannounced->began >= NOTICEABLE_TIME) {
		struct open_call *call = pipeline->unannounced;

		delist(pipeline, call);
		send(call, EVENT_PENDING, now - call->began);
	}
}
