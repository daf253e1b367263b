/* Attaches files to a call's arguments, and picks the ones that it acts on. */
#include "model/model.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "event/arguments.h"
#include "event/encoding.h"
#include "event/layout.h"
#include "model/clones.h"
#include "model/effects.h"

static void set_subject(struct model_call *call, enum arg_role role, int fd,
			struct description *description, struct file *file)
{
	if (role == ROLE_NONE)
		return;

	enum side side = role == ROLE_SOURCE ? SOURCE : TARGET;

	*subject_of(call, side) =
		(struct subject){.file = file_ref(file), .fd = MAX(fd, NONE), .offset = NONE};
	call->held[side] = description_ref(description);
}

static void resolve_fd(struct model_context *context, struct model_call *call, size_t index)
{
	const struct call_arg *kind = &call->event.row->args[index];
	struct arg *arg = &call->event.args[index];
	int fd = (int)arg->value;
	struct description *description =
		fd >= 0 || kind->kind == ARG_DIRFD ? model_find(context, fd) : NULL;

	arg->file = description ? file_ref(description->file) : NULL;
	set_subject(call, kind->role, fd, description, arg->file);
}

/* Whether an empty or null path makes the call act on its directory fd. */
static bool takes_empty_path(const struct call_event *event, int dirfd)
{
	if (event->op == OP_OPEN || dirfd != AT_FDCWD)
		return event->op != OP_OPEN;

	int flags = call_arg_index(event->row, "flags");

	return flags >= 0 && event->args[flags].value & AT_EMPTY_PATH;
}

static bool resolves_in_root(const struct call_event *event)
{
	enum { HOW = 2, RESOLVE_FIELD = 2 };

	if (event->row->id != CALL_openat2)
		return false;

	struct cursor cursor = bytes_cursor(event->args[HOW].in);
	struct record how;

	return record_take(&cursor, layout_by_id(LAYOUT_open_how), &how) &&
	       how.values[RESOLVE_FIELD] & RESOLVE_IN_ROOT;
}

static void resolve_path(struct model_context *context, struct model_call *call, size_t index)
{
	const struct call_arg *kinds = call->event.row->args;
	struct arg *arg = &call->event.args[index];
	bool has_dirfd = index > 0 && kinds[index - 1].kind == ARG_DIRFD;
	int dirfd = has_dirfd ? (int)arg[-1].value : AT_FDCWD;

	if (has_dirfd && (!arg->value || (arg->in.data && !arg->in.size)) &&
	    takes_empty_path(&call->event, dirfd)) {
		set_subject(call, kinds[index].role, dirfd, NULL, arg[-1].file);
		return;
	}
	if (arg->in.data && arg->in.size) {
		bool follows = arg->in.data[0] == '/' &&
			       call_follows_link(&call->event, kinds[index].role);

		arg->file = resolves_in_root(&call->event)
				    ? model_file_in_root(context, dirfd, arg->in)
				    : model_named_file(context, dirfd, arg->in, follows);
	}
	set_subject(call, kinds[index].role, NONE, NULL, arg->file);
}

struct inner_visit {
	struct model_context *context;
	struct model_call *call;
	bool at_exit;
};

static void add_inner_fd(void *context, int fd, bool is_new)
{
	const struct inner_visit *visit = context;
	struct model_call *call = visit->call;
	const struct description *description;

	if (fd < 0 || (visit->at_exit && !is_new))
		return;
	if (!is_new || call->skipped)
		description = model_find(visit->context, fd);
	else if (effect_of(call->event.row) == EFFECT_PAIR)
		description = model_add(visit->context, fd, &call->event);
	else
		description = model_receive(visit->context, fd);
	if (!description)
		return;
	GROW(call->inner_fds, call->inner_fd_capacity, call->event.inner_fd_count + 1);
	call->inner_fds[call->event.inner_fd_count++] =
		(struct inner_fd){fd, file_ref(description->file)};
	call->event.inner_fds = call->inner_fds;
}

static void resolve_inner_fds(struct model_context *context, struct model_call *call, bool at_exit)
{
	struct inner_visit visit = {context, call, at_exit};

	call_visit_inner_fds(&call->event, at_exit, add_inner_fd, &visit);
}

/* vmsplice fills a pipe through an fd that may write, and empties it through any other. */
static bool empties_pipe(const struct call_event *event)
{
	const struct file *file = event->source.file;

	return event->row->id == CALL_vmsplice && file && file->kind == KIND_PIPE &&
	       (file->open_flags & O_ACCMODE) == O_RDONLY;
}

void model_resolve(struct model_context *context, struct model_call *call)
{
	const struct call *row = call->event.row;

	call->event.op = call_op(&call->event);
	for (size_t i = 0; i < row->arg_count; i++) {
		if (row->args[i].kind == ARG_FD || row->args[i].kind == ARG_DIRFD)
			resolve_fd(context, call, i);
		else if (row->args[i].kind == ARG_PATH)
			resolve_path(context, call, i);
	}
	if (empties_pipe(&call->event))
		call->event.op = OP_READ;
	if (row->classes & CLASS_WAIT || effect_of(row) == EFFECT_SEND)
		resolve_inner_fds(context, call, false);
}

void model_enter(struct model_context *context, struct model_call *call)
{
	offsets_enter(context, call);
	if (!call->skipped)
		effects_enter(context, call);
}

/* A stat tells what kind of file its path names, and on which file system. */
static void learn_from_stat(struct model_context *context, struct call_event *event)
{
	struct stat_facts facts;

	if (!event->source.file || event->source.file->kind || !call_stat_facts(event, &facts))
		return;

	struct file *file = file_copy(event->source.file);

	file->kind = file_kind_of(facts.mode, facts.rdev);
	file->fstype = context->view->fstype(context->view, facts.device);
	file_replace(&event->source.file, file);
}

static void leave_with_new_fds(struct model_context *context, struct model_call *call,
			       enum effect effect)
{
	resolve_inner_fds(context, call, true);
	if (effect != EFFECT_PAIR || call->event.inner_fd_count != 2)
		return;
	for (enum side side = SOURCE; side <= TARGET; side++) {
		subject_of(call, side)->fd = call->inner_fds[side].fd;
		file_replace(&subject_of(call, side)->file, file_ref(call->inner_fds[side].file));
	}
}

/* The bytes stay in the socket, and count when they are received. */
static bool only_peeks(const struct call_event *event)
{
	if (event->row->action != DOES_RECEIVE && event->row->action != DOES_RECEIVE_MESSAGE)
		return false;

	int flags = call_arg_index(event->row, "flags");

	return flags >= 0 && event->args[flags].value & MSG_PEEK;
}

void model_leave(struct model_context *context, struct model_call *call)
{
	struct call_event *event = &call->event;
	enum effect effect = effect_of(event->row);

	if (call_succeeded(event) && !call->skipped) {
		event->bytes = only_peeks(event) ? 0 : call_bytes_moved(event);
		if (event->row->classes & (CLASS_STAT | CLASS_META))
			learn_from_stat(context, event);
		if (effect == EFFECT_PAIR || effect == EFFECT_RECEIVE)
			leave_with_new_fds(context, call, effect);
	}
	offsets_leave(context, call);
	if (!call->skipped)
		effects_leave(context, call);
	if (!call->skipped && call_is_clone(event))
		clone_leave(context, call);
}

void model_release(struct model_call *call)
{
	struct call_event *event = &call->event;

#pragma GCC unroll 6
	for (size_t i = 0; i < CALL_MAX_ARGS; i++)
		if (event->args[i].file)
			file_unref(TAKE(event->args[i].file));
	for (; event->inner_fd_count; event->inner_fd_count--)
		file_unref(call->inner_fds[event->inner_fd_count - 1].file);
	file_unref(TAKE(event->result));
	for (enum side side = SOURCE; side <= TARGET; side++) {
		file_unref(TAKE(subject_of(call, side)->file));
		description_unref(TAKE(call->held[side]));
	}
	call->skipped = false;
}

void model_call_deinit(struct model_call *call)
{
	model_release(call);
	free(call->inner_fds);
}
