#include "capture/async/request.h"

#include <sys/uio.h>

#include "base/kernel.h"
#include "event/arguments.h"
#include "model/effects.h"

struct request *request_new(struct task *task, enum call_id id, enum async_kind kind)
{
	struct request *request = NEW(struct request);
	struct call_event event = call_event_blank(call_by_id(id), task->raw.arch);
	struct actor actor = task_actor(task);

	event.async = kind;
	request->tracer = task->tracer;
	request->call = call_new(&task->tracer->pipeline, &event, &actor,
				 task_is_reported(task) &&
					 call_set_selects(&task->tracer->options->calls, &event));
	request->slot = NONE;
	return request;
}

static bool ignores_offsets(const struct description *description)
{
	enum file_kind kind = description ? description->file->kind : KIND_UNKNOWN;

	return kind == KIND_PIPE || kind == KIND_SOCKET || kind == KIND_TTY || kind == KIND_OTHER;
}

struct request *request_new_transfer(struct task *task, enum async_kind kind,
				     const struct transfer *transfer,
				     const struct description *description)
{
	static const enum call_id rows[][2] = {
		{CALL_read, CALL_write},       {CALL_pread64, CALL_pwrite64},
		{CALL_readv, CALL_writev},     {CALL_preadv, CALL_pwritev},
		{CALL_preadv2, CALL_pwritev2},
	};
	bool placed = transfer->offset != NONE && !ignores_offsets(description);
	size_t form = !transfer->vectored ? placed : transfer->flags ? 4 : 2 + placed;
	struct request *request = request_new(task, rows[form][transfer->writes], kind);
	struct call_event *event = &request->call->model.event;
	const uint64_t values[CALL_MAX_ARGS] = {
		(uint64_t)transfer->fd, transfer->address, transfer->length,
		placed ? (uint64_t)transfer->offset : UINT64_MAX, transfer->flags};

	for (size_t i = 0; i < event->row->arg_count; i++)
		event->args[i].value = values[i];
	return request;
}

void request_check_append(struct request *request, uint32_t flags)
{
	struct call_event *event = &request->call->model.event;

	if (event->op == OP_WRITE && flags & RWF_APPEND) {
		event->source.offset = NONE;
		request->call->model.wants_offsets = false;
	}
}

void request_resolve(struct request *request, struct task *task, struct memory *memory)
{
	struct model_context context = task_context(task);

	call_resolve(request->call, &context, memory);
}

void request_use_slot(struct request *request, size_t index, int slot,
		      struct description *description)
{
	struct call_event *event = &request->call->model.event;
	enum arg_role role = event->row->args[index].role;
	struct subject *subject = role == ROLE_TARGET ? &event->target : &event->source;

	event->args[index].value = (uint64_t)slot;
	event->args[index].file = description ? file_ref(description->file) : NULL;
	if (role == ROLE_NONE)
		return;
	file_replace(&subject->file, file_ref(event->args[index].file));
	request->call->model.held[role == ROLE_TARGET] = description_ref(description);
	if (!description || !description->appends || event->op != OP_WRITE)
		subject->offset = call_given_offset(event, role);
}

/* The file has no fd under /proc, so only what the request says is known of it. */
static struct description *describe_direct(const struct request *request)
{
	const struct call_event *event = &request->call->model.event;
	struct file *file = file_new();

	if (event->op == OP_OPEN && event->source.file)
		file->path = text_ref(event->source.file->path);
	if (event->op == OP_NET)
		file->kind = KIND_SOCKET;
	file->open_flags = call_open_flags(event);
	return slots_describe(&request->tracer->pipeline.model, file);
}

void request_begin(struct request *request, struct task *task)
{
	struct model_call *call = &request->call->model;
	struct model_context context = task_context(task);
	enum effect effect = effect_of(call->event.row);

	/* The kernel moves the offset at a moment that no stop marks. */
	for (size_t side = 0; side < ARRAY_SIZE(call->held); side++)
		if (call->held[side] && effect == EFFECT_MOVE &&
		    call_given_offset(&call->event, side ? ROLE_TARGET : ROLE_SOURCE) == NONE) {
			context.model->revision +=
				call->held[side]->seekable && !call->held[side]->unseen_moves;
			call->held[side]->unseen_moves = true;
		}
	request->renames = effect == EFFECT_NAME;
	context.model->renames_in_flight += request->renames;
	context.model->revision += request->renames || effect == EFFECT_CLOSE;
	call_begin(request->call, &context, task->tracer->now);
	/* The request may outlive the table. */
	if (call->changing)
		TAKE(call->changing)->changers--;
	/* Now, because a request linked to this one may use the slot. */
	if (request->slots && request->slot != NONE)
		slots_set(request->slots, request->slot, describe_direct(request));
}

static void request_free(struct request *request)
{
	request->tracer->pipeline.model.renames_in_flight -= request->renames;
	free(request);
}

/* A context in which no task is asked about the call. */
static struct model_context unseen(const struct request *request)
{
	return (struct model_context){.model = &request->tracer->pipeline.model};
}

void request_abandon(struct request *request)
{
	struct model_context context = unseen(request);

	call_give_up(request->call, &context);
	call_emit(request->call);
	request_free(request);
}

/* The kernel has filled only the first `done` of the slots that it was asked to. */
static void end_refill(const struct request *request, int64_t done)
{
	const struct refill *refill = &request->refill;

	if (refill->slots)
		slots_forget(refill->slots, refill->first + done, refill->first + refill->count);
}

void request_withdraw(struct request *request)
{
	/* Its fd is still open, and will be found again as a stranger. */
	if (request->call->model.event.op == OP_CLOSE && request->call->model.held[0])
		request->call->model.held[0]->unseen_moves = true;
	if (request->slots)
		slots_set(request->slots, request->slot, NULL);
	end_refill(request, 0);
	request->call->selected = false;
	request_abandon(request);
}

/* A task that has the submitter's memory and fds, or NULL. */
static struct task *owner_of(const struct request *request, struct task *reader)
{
	struct task *task = task_find(request->tracer, request->call->actor.tid);

	if (!task || task_is_exiting(task) || task->process->pid != request->call->actor.pid)
		task = reader;
	return task && task_is_modelled(task) && task->process->pid == request->call->actor.pid
		       ? task
		       : NULL;
}

static void fill_slot(struct request *request, struct call_event *event)
{
	int64_t slot = request->slot == NONE ? event->ret : request->slot;

	if (event->error)
		return slots_set(request->slots, request->slot, NULL);
	if (request->slot == NONE)
		slots_set(request->slots, slot, describe_direct(request));

	const struct description *made = slots_get(request->slots, slot);

	if (made && event->op == OP_OPEN && event->source.file &&
	    text_equal(made->file->path, event->source.file->path))
		file_replace(&event->source.file, file_ref(made->file));
}

static void finish(struct request *request, struct open_call *call,
		   const struct completion *completion)
{
	struct call_event *event = &call->model.event;
	struct task *owner = owner_of(request, completion->reader);
	bool has_output = owner && completion->fresh && !request->picks_buffer && !request->repeats;
	bool has_fds = owner && !request->slots &&
		       !(completion->fds_moved && event->row->result == RET_FD);
	struct model_context context = has_fds ? task_context(owner) : unseen(request);

	event->flags |= completion->prompt ? 0 : CALL_DUR_IS_BOUND;
	call_end(call, &context, has_output ? &owner->view.memory : NULL, completion->result,
		 request->tracer->now);
	if (request->picks_buffer && event->ret >= 0)
		event->bytes = MAX(event->ret - request->overhead, (int64_t)0);
	if (request->slots)
		fill_slot(request, event);
	end_refill(request, MAX(event->ret, (int64_t)0));
	call_emit(call);
}

/* Each completion of a multishot request is a call of its own, begun when the last one ended. */
static void finish_shot(struct request *request, const struct completion *completion)
{
	request->repeats = true;
	finish(request, call_repeat(request->call), completion);
	request->call->began = MAX(request->call->began, request->tracer->now);
}

void request_complete(struct request *request, const struct completion *completion)
{
	if (completion->more)
		return finish_shot(request, completion);
	finish(request, request->call, completion);
	request_free(request);
}
