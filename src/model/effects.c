#include "model/effects.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>

#include "event/arguments.h"
#include "model/descriptions.h"

enum effect effect_of_use(const struct call_event *event)
{
	enum effect effect = effect_of(event->row);

	if (effect == EFFECT_NONE || effect == EFFECT_OPEN)
		return call_result_kind(event) == RET_FD ? EFFECT_OPEN : EFFECT_NONE;
	if (effect != EFFECT_FCNTL)
		return effect;

	int command = (int)event->args[1].value;

	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		return EFFECT_DUP;
	return command == F_SETFL ? EFFECT_FCNTL : EFFECT_NONE;
}

static bool changes_table(enum effect effect)
{
	return effect == EFFECT_DUP || effect == EFFECT_CLOSE || effect == EFFECT_CLOSE_RANGE;
}

/* Spares the fds that other threads were seen to open while this call ran. */
static void close_fds(struct model_context *context, const struct model_call *call, uint32_t first,
		      uint32_t last)
{
	for (size_t fd = first; fd <= last && fd < context->files->table->capacity; fd++) {
		const struct description *description = files_get(context->files, (int)fd);

		if (description && (description->file->opening <= call->last_opening ||
				    description->file->flags & FILE_INHERITED))
			files_set(context->files, (int)fd, NULL);
	}
}

void effects_enter(struct model_context *context, struct model_call *call)
{
	enum effect effect = effect_of_use(&call->event);

	call->last_opening = context->model->last_opening;
	if (changes_table(effect)) {
		call->changing = context->files->table;
		call->changing->changes++;
		call->changing->changers++;
	}
	/* Now, because another thread's open may be given the number before we see this return. */
	if (effect == EFFECT_CLOSE && call->event.source.fd >= 0)
		files_set(context->files, call->event.source.fd, NULL);
	/* Now, because the receiver may have its fds before we see this return. */
	for (size_t i = 0; effect == EFFECT_SEND && i < call->event.inner_fd_count; i++) {
		struct description *sent = files_get(context->files, call->inner_fds[i].fd);

		if (sent)
			model_send(context->model, sent);
	}
}

static void leave_close(struct model_context *context, struct model_call *call)
{
	int error = call->event.error;
	int fd = call->event.source.fd;
	const struct description *again = fd >= 0 ? files_get(context->files, fd) : NULL;

	/* Another thread used the fd between our entry and the kernel's close. */
	if (again && again->file->flags & FILE_INHERITED &&
	    again->file->opening > call->last_opening)
		files_forget(context->files, fd);
	/* The kernel's close closes even when it fails; one that a filter refused does not. */
	if (call->held[SOURCE] && error && error != EINTR && error != EIO)
		call->held[SOURCE]->unseen_moves = true;
}

static void leave_close_range(struct model_context *context, struct model_call *call)
{
	const struct arg *args = call->event.args;

	if (args[2].value & CLOSE_RANGE_UNSHARE)
		files_unshare(context->files, CLONE_FILES);
	if (!(args[2].value & CLOSE_RANGE_CLOEXEC))
		close_fds(context, call, (uint32_t)args[0].value, (uint32_t)args[1].value);
}

/* A connect that was let begin acts on the connection that it makes. */
static void leave_endpoint(struct model_context *context, struct model_call *call)
{
	struct call_event *event = &call->event;

	model_update_endpoint(context, event->source.fd);
	if (event->row->action == DOES_CONNECT && call->held[SOURCE] &&
	    (!event->error || event->error == EINPROGRESS))
		file_replace(&event->source.file, file_ref(call->held[SOURCE]->file));
}

static void leave_unshare(struct model_context *context, uint64_t flags)
{
	if (flags & (CLONE_NEWNS | CLONE_NEWUSER))
		flags |= CLONE_FS;
	files_unshare(context->files, flags);
}

/* A call that acts on one fd and returns another has the new one as its target. */
static void set_result(struct model_call *call, const struct description *description)
{
	struct call_event *event = &call->event;
	bool acts_on_fd = event->source.fd != NONE && event->op != OP_OPEN;
	struct subject *subject = acts_on_fd ? &event->target : &event->source;

	subject->fd = (int)event->ret;
	if (description) {
		event->result = file_ref(description->file);
		file_replace(&subject->file, file_ref(description->file));
	} else if (acts_on_fd) {
		file_replace(&subject->file, NULL);
	}
}

static void name_changed(struct model_context *context, const struct subject *subject)
{
	model_name_changed(context->model, subject->file ? subject->file->path : NULL);
}

static void apply(struct model_context *context, struct model_call *call, enum effect effect)
{
	struct call_event *event = &call->event;
	int fd = (int)event->ret;

	switch (effect) {
	case EFFECT_OPEN:
		set_result(call, model_add(context, fd, event));
		break;
	case EFFECT_DUP:
		files_set(context->files, fd, description_ref(call->held[SOURCE]));
		set_result(call, call->held[SOURCE]);
		break;
	case EFFECT_STEAL:
		set_result(call, model_receive(context, fd));
		break;
	case EFFECT_FCNTL:
		if (call->held[SOURCE])
			call->held[SOURCE]->appends = event->args[2].value & O_APPEND;
		break;
	case EFFECT_CLOSE_RANGE:
		leave_close_range(context, call);
		break;
	case EFFECT_NAME:
		name_changed(context, &event->source);
		if (event->target.file)
			name_changed(context, &event->target);
		break;
	case EFFECT_ROOT:
		text_release(&context->files->directories->root);
		model_all_names_changed(context->model);
		files_set(context->files, AT_FDCWD, NULL);
		break;
	case EFFECT_CHDIR:
		files_set(context->files, AT_FDCWD, NULL);
		break;
	case EFFECT_MOUNT:
		model_all_names_changed(context->model);
		break;
	case EFFECT_UNSHARE:
		leave_unshare(context, event->args[0].value);
		break;
	default:
		break;
	}
}

void effects_leave(struct model_context *context, struct model_call *call)
{
	enum effect effect = effect_of_use(&call->event);

	if (call->changing) {
		call->changing->changes++;
		TAKE(call->changing)->changers--;
	}
	if (effect == EFFECT_CLOSE)
		leave_close(context, call);
	else if (effect == EFFECT_ENDPOINT) /* also after EINPROGRESS */
		leave_endpoint(context, call);
	else if (call_succeeded(&call->event))
		apply(context, call, effect);
}
