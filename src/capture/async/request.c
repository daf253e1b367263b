#include "capture/async/request.h"

#include <sys/uio.h>

#include "base/kernel.h"
#include "event/arguments.h"
#include "model/effects.h"

struct request *request_new(struct task *task, enum call_id id, enum async_kind kind)
{
	struct request *request = NEW(struct request);
	struct call_event *event = &request->model.event;
	const struct capture_options *options = task->tracer->options;

	*event = call_event_blank(call_by_id(id), task->raw.arch);
	event->async = kind;
	request->tracer = task->tracer;
	request->pid = task->process->pid;
	request->tid = task->tid;
	request->comm = text_ref(task->comm);
	request->tag = text_ref(task->tag);
	request->slot = NONE;
	request->selected = task->reported && call_set_selects(&options->calls, event);
	request->model.wants_offsets = request->selected;
	request->fetch.string_limit = request->selected ? options->string_limit : 0;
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
	struct call_event *event = &request->model.event;
	const uint64_t values[CALL_MAX_ARGS] = {
		(uint64_t)transfer->fd, transfer->address, transfer->length,
		placed ? (uint64_t)transfer->offset : UINT64_MAX, transfer->flags};

	for (size_t i = 0; i < event->row->arg_count; i++)
		event->args[i].value = values[i];
	return request;
}

void request_check_append(struct request *request, uint32_t flags)
{
	struct call_event *event = &request->model.event;

	if (event->op == OP_WRITE && flags & RWF_APPEND) {
		event->source.offset = NONE;
		request->model.wants_offsets = false;
	}
}

void request_resolve(struct request *request, struct task *task, struct memory *memory)
{
	struct model_context context = task_context(task);

	fetch_entry(&request->fetch, &request->model.event, memory);
	model_resolve(&context, &request->model);
}

void request_use_slot(struct request *request, size_t index, int slot,
		      struct description *description)
{
	struct call_event *event = &request->model.event;
	enum arg_role role = event->row->args[index].role;
	struct subject *subject = role == ROLE_TARGET ? &event->target : &event->source;

	event->args[index].value = (uint64_t)slot;
	event->args[index].file = description ? file_ref(description->file) : NULL;
	if (role == ROLE_NONE)
		return;
	file_replace(&subject->file, file_ref(event->args[index].file));
	request->model.held[role == ROLE_TARGET] = description_ref(description);
	if (!description || !description->appends || event->op != OP_WRITE)
		subject->offset = call_given_offset(event, role);
}

/* The file has no fd under /proc, so only what the request says is known of it. */
static struct description *describe_direct(const struct request *request)
{
	const struct call_event *event = &request->model.event;
	struct file *file = file_new();

	if (event->op == OP_OPEN && event->source.file)
		file->path = text_ref(event->source.file->path);
	if (event->op == OP_NET)
		file->kind = KIND_SOCKET;
	file->open_flags = call_open_flags(event);
	return slots_describe(&request->tracer->model, file);
}

void request_begin(struct request *request, struct task *task)
{
	struct model_call *call = &request->model;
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
	model_enter(&context, call);
	/* The request may outlive the table. */
	if (call->changing)
		TAKE(call->changing)->changers--;
	/* Now, because a request linked to this one may use the slot. */
	if (request->slots && request->slot != NONE)
		slots_set(request->slots, request->slot, describe_direct(request));
}

static void send(const struct request *request, const struct call_event *call)
{
	struct event event = tracer_event(request->tracer, NULL, EVENT_CALL, request->began);

	if (!request->selected)
		return;
	event.pid = request->pid;
	event.tid = request->tid;
	event.comm = request->comm;
	event.tag = request->tag ? request->tag : request->tracer->tag;
	event.stack = request->stack;
	event.call = *call;
	tracer_emit(request->tracer, &event);
}

static void request_free(struct request *request)
{
	request->tracer->model.renames_in_flight -= request->renames;
	model_call_deinit(&request->model);
	fetch_deinit(&request->fetch);
	text_unref(request->comm);
	text_unref(request->tag);
	stack_unref(request->stack);
	free(request);
}

/* Ends the call in the model without asking any task about it. */
static void leave_unseen(struct request *request, struct model_call *call)
{
	struct model_context context = {.model = &request->tracer->model};

	call->skipped = true;
	call->wants_offsets = false;
	model_leave(&context, call);
	call->event.bytes = call_bytes_moved(&call->event);
	if (effect_of(call->event.row) == EFFECT_NAME)
		model_all_names_changed(context.model);
}

void request_abandon(struct request *request)
{
	leave_unseen(request, &request->model);
	send(request, &request->model.event);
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
	if (request->model.event.op == OP_CLOSE && request->model.held[0])
		request->model.held[0]->unseen_moves = true;
	if (request->slots)
		slots_set(request->slots, request->slot, NULL);
	end_refill(request, 0);
	request->selected = false;
	request_abandon(request);
}

/* A task that has the submitter's memory and fds, or NULL. */
static struct task *owner_of(const struct request *request, struct task *reader)
{
	struct task *task = task_find(request->tracer, request->tid);

	if (!task || task->exiting || task->process->pid != request->pid)
		task = reader;
	return task && task->modelled && task->process->pid == request->pid ? task : NULL;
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

static void finish(struct request *request, struct model_call *call,
		   const struct completion *completion)
{
	struct call_event *event = &call->event;
	struct task *owner = owner_of(request, completion->reader);
	bool failed = result_is_errno(completion->result);

	event->flags |= CALL_RETURNED | (completion->prompt ? 0 : CALL_DUR_IS_BOUND);
	event->ret = failed ? -1 : completion->result;
	event->error = failed ? (int)-completion->result : 0;
	event->dur = MAX(request->tracer->now - request->began, (int64_t)0);
	if (owner && completion->fresh && !request->picks_buffer && !request->repeats)
		fetch_exit(&request->fetch, event, &owner->view.memory);
	if (!owner || request->slots || (completion->fds_moved && event->row->result == RET_FD)) {
		leave_unseen(request, call);
	} else {
		struct model_context context = task_context(owner);

		context.view->now = tracer_wall_time(request->tracer, request->began);
		model_leave(&context, call);
	}
	if (request->picks_buffer && event->ret >= 0)
		event->bytes = MAX(event->ret - request->overhead, (int64_t)0);
	if (request->slots)
		fill_slot(request, event);
	end_refill(request, MAX(event->ret, (int64_t)0));
	send(request, event);
}

/* Each completion of a multishot request is a call of its own, begun when the last one ended. */
static void finish_shot(struct request *request, const struct completion *completion)
{
	struct model_call shot = {.event = request->model.event};

	for (size_t i = 0; i < CALL_MAX_ARGS; i++)
		file_ref(shot.event.args[i].file);
	file_ref(shot.event.source.file);
	file_ref(shot.event.target.file);
	shot.event.inner_fd_count = 0;
	request->repeats = true;
	finish(request, &shot, completion);
	model_call_deinit(&shot);
	request->began = MAX(request->began, request->tracer->now);
}

void request_complete(struct request *request, const struct completion *completion)
{
	if (completion->more)
		return finish_shot(request, completion);
	finish(request, &request->model, completion);
	request_free(request);
}
