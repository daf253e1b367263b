#include "analyze/access.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "event/arguments.h"

bool is_stream(const struct file *file)
{
	if (!file)
		return false;
	/* A call on the path of a FIFO or socket, such as stat, does not wait for the other end. */
	if (!file->opening && file->path && (file->path->data[0] == '/' || !file->kind))
		return false;
	switch (file->kind) {
	case KIND_FILE:
	case KIND_DIR:
		return false;
	case KIND_DEVICE:
		return !S_ISBLK(file->mode) && major(file->rdev) != MEM_MAJOR;
	case KIND_UNKNOWN:
	case KIND_OTHER:
		return file->path && file->path->data[0] != '/';
	default:
		return true;
	}
}

static bool has_offsets(const struct subject *subject)
{
	const struct file *file = subject->file;

	return file && subject->offset >= 0 && (file->kind == KIND_FILE || S_ISBLK(file->mode));
}

static enum activity activity_of(const struct access *access)
{
	const struct call_event *call = access->call;
	const struct file *target = call->op == OP_COPY ? call->target.file : NULL;

	if (access->stream || is_stream(target) || call->op == OP_WAIT || call->op == OP_NET)
		return ACTIVITY_WAIT;
	if (is_startup(access))
		return ACTIVITY_STARTUP;
	/* Time in io_uring_enter and its like is counted for the files through their requests. */
	if (call->row->classes & CLASS_ASYNC && !call->async)
		return ACTIVITY_WAIT;
	return access->state || call->op == OP_SYNC ? ACTIVITY_FILE : ACTIVITY_OTHER;
}

bool access_examines(const struct access *access)
{
	return access->call->row->properties & PROPERTY_EXAMINES;
}

bool access_is_instant(const struct access *access)
{
	const struct call_event *call = access->call;

	if (call->async || call->flags & CALL_INJECTED || !access->sample.timed)
		return false;
	if (call->op == OP_SEEK || (call->row->action == DOES_FCNTL && call->op == OP_OTHER))
		return true;
	/* A file that was only read has nothing to write back, or to free. */
	return call->op == OP_CLOSE && access->file && access->file->opening &&
	       (access->file->open_flags & O_ACCMODE) == O_RDONLY &&
	       !(access->file->flags & FILE_DELETED);
}

static enum use use_of(const struct access *access)
{
	const struct call_event *call = access->call;

	if (call->error == EAGAIN && call->op != OP_LOCK)
		return USE_EMPTY;
	if (!access->succeeded)
		return USE_OTHER;
	if (call->op == OP_READ && call->bytes == 0)
		return access->requested ? USE_EMPTY : USE_OTHER;
	if (call->op == OP_READ)
		return call->bytes == access->requested ? USE_FULL_READ : USE_SHORT_READ;
	if (call->op == OP_WRITE)
		return USE_WRITE;
	return call->row->classes & CLASS_STAT ? USE_STAT : USE_OTHER;
}

/*
 * Whether a transfer starts where one of the file's recent sequential runs ended. It extends
 * that run, or else replaces the oldest.
 */
static bool continues_stream(struct file_state *state, int64_t offset, int64_t bytes, int64_t slack)
{
	for (size_t i = 0; i < FILE_STREAMS; i++) {
		if (llabs(offset - state->ends[i]) <= slack) {
			state->ends[i] = MAX(state->ends[i], offset + bytes);
			return true;
		}
	}
	state->ends[state->next_stream++ % FILE_STREAMS] = offset + bytes;
	return offset == 0;
}

static void place_source(struct access *access)
{
	const struct call_event *call = access->call;
	const struct thread *thread = access->thread;
	int64_t offset = bounded(call->source.offset), bytes = access->sample.bytes;
	int64_t previous = access->descriptor ? access->descriptor->end : NONE;
	bool same_file = thread->last_file == access->state;
	/* Requests complete out of order, by up to a queue's length. */
	int64_t slack = call->async ? MIN(call->depth, 1 << 16) * MIN(bytes, 1 << 24) : 0;
	bool sequential = continues_stream(access->state, offset, bytes, slack) ||
			  offset == previous || (same_file && offset == thread->last_end) ||
			  (call->op == OP_WRITE && call->source.file->open_flags & O_APPEND);

	access->sample.placed = 1;
	access->sample.sequential = sequential;
	if (previous == NONE && same_file)
		previous = thread->last_end;
	if (!sequential)
		access->jump = llabs(offset - MAX(previous, 0));
}

static void describe_transfer(struct access *access)
{
	const struct call_event *call = access->call;
	struct sample *sample = &access->sample;

	sample->reads = call->op != OP_WRITE;
	sample->writes = call->op != OP_READ;
	if (call->bytes < 0)
		return;
	sample->bytes = bounded(call->bytes);
	if (call->op == OP_READ)
		access->requested = call_requested(call);
	if (sample->bytes && access->state && has_offsets(&call->source))
		place_source(access);
	if (sample->bytes && access->target && has_offsets(&call->target)) {
		access->target_placed = true;
		access->target_sequential = continues_stream(
			access->target, bounded(call->target.offset), sample->bytes, 0);
	}
}

static int64_t mapped_length(const struct access *access)
{
	const struct call_event *call = access->call;

	if (call->op != OP_MAP || !access->succeeded || !access->state ||
	    call->row->result != RET_ADDRESS)
		return 0;

	int index = call_arg_index(call->row, "length");

	return index < 0 ? 1 : MAX(bounded((int64_t)call->args[index].value), 1);
}

void access_describe(struct access *access, struct file_states *files)
{
	const struct event *event = access->event;
	const struct call_event *call = access->call = &event->call;
	bool opened = call->result && (call->op == OP_OPEN || !call->source.file);

	access->file = opened ? call->result : call->source.file;
	access->state = file_state_of(files, event, access->file);
	access->target = file_state_of(files, event, call->target.file);
	access->stream = is_stream(access->file);
	if (call->source.fd >= 0 && !opened)
		access->descriptor =
			process_descriptor(access->process, call->source.fd, access->file);
	access->start = bounded(event->ts);
	access->end = access->start + bounded(call->dur);
	access->succeeded = call->flags & CALL_RETURNED && !call->error;
	access->requested = NONE;
	access->sample = (struct sample){
		.time = bounded(corrected_time(event)),
		.bytes = NONE,
		.mapped = mapped_length(access),
		.disk_read = bounded(call->disk_read),
		.error = call->error,
		.activity = activity_of(access),
		.timed = call->dur >= 0,
		.failed = call->error != 0,
		.opens = call->op == OP_OPEN && access->succeeded,
		.syncs = call->op == OP_SYNC,
	};
	if (call->op == OP_READ || call->op == OP_WRITE || call->op == OP_COPY)
		describe_transfer(access);
	access->use = use_of(access);
}

static void remember_transfer(const struct access *access)
{
	struct thread *thread = access->thread;
	struct file_state *state = access->state;

	thread->last_stream = access->stream ? state : NULL;
	thread->last_wrote = access->call->op == OP_WRITE;
	if (access->stream && state)
		*(thread->last_wrote ? &state->writer : &state->reader) = access->event->tid;
	if (!access->sample.placed)
		return;
	thread->last_file = state;
	thread->last_end = bounded(access->call->source.offset) + access->sample.bytes;
	if (access->descriptor)
		access->descriptor->end = thread->last_end;
}

static bool alters_file(const struct access *access)
{
	return access->call->op == OP_WRITE || access->call->row->properties & PROPERTY_RESIZES;
}

static bool alters_name(const struct call_event *call)
{
	return call->row->properties & (PROPERTY_CREATES | PROPERTY_REMOVES | PROPERTY_RENAMES);
}

static void replace_file(struct file_state *state)
{
	if (!state)
		return;
	file_state_changed(state);
	state->openers = (struct visitors){0};
	state->created = true;
}

static void remember_changes(const struct access *access)
{
	struct file_state *state = access->state;

	if (alters_name(access->call)) {
		replace_file(state);
		replace_file(access->target);
	} else if (access->call->op == OP_COPY && access->target) {
		file_state_changed(access->target);
	} else if (state && access->sample.opens) {
		if (access->file->flags & FILE_CREATED)
			state->created = true;
		if (access->file->open_flags & O_TRUNC ||
		    (state->inode && state->inode != access->file->inode))
			file_state_changed(state);
		state->inode = access->file->inode;
	} else if (state && alters_file(access)) {
		file_state_changed(state);
	}
}

static void remember_use(const struct access *access, struct descriptor *descriptor)
{
	enum op op = access->call->op;

	if (descriptor->opener.site && descriptor->opener.site->opens != descriptor->site_opens) {
		descriptor->opener.site->revisits += op != OP_CLOSE;
		descriptor->opener.site = NULL;
	}
	if (op == OP_CLOSE) {
		descriptor_forget(descriptor);
	} else if (op != OP_SEEK && (op != OP_META || descriptor->use == USE_OTHER)) {
		descriptor->use = access->use;
		descriptor->used_at = access->end;
	} else if (access->use == USE_STAT && descriptor->use == USE_STAT) {
		descriptor->used_at = access->end;
	}
}

static void remember_new_fd(const struct access *access, int fd, const struct file *file)
{
	struct descriptor *descriptor = process_descriptor(access->process, fd, file);

	descriptor_forget(descriptor);
	descriptor->opening = file ? file->opening : 0;
	descriptor->opener = access_origin(access);
	descriptor->site_opens = access->site->opens;
	descriptor->open_time = access->stream ? 0 : access->sample.time;
}

static void remember_new_fds(const struct access *access)
{
	const struct call_event *call = access->call;

	if (call->result && call->ret >= 0 && call->ret <= INT32_MAX) {
		access->site->opens++;
		remember_new_fd(access, (int)call->ret, call->result);
	} else if (call->row->action == DOES_MAKE_PAIR) {
		access->site->opens++;
		for (size_t i = 0; i < call->inner_fd_count; i++)
			remember_new_fd(access, call->inner_fds[i].fd, call->inner_fds[i].file);
	}
}

void access_remember(const struct access *access)
{
	const struct call_event *call = access->call;

	if (access->descriptor)
		remember_use(access, access->descriptor);
	if (!access->succeeded)
		return;
	if (access->sample.bytes > 0)
		remember_transfer(access);
	remember_changes(access);
	remember_new_fds(access);
	if (call->row->action == DOES_CLOSE_RANGE && !(call->args[2].value & CLOSE_RANGE_CLOEXEC))
		process_close_range(access->process, (uint32_t)call->args[0].value,
				    (uint32_t)call->args[1].value);
}
