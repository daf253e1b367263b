/*
 * Other threads run on while we write an entry, and may close and reopen its fd.
 * So an entry is set afresh only for an fd that the stopped thread has just used.
 * Every other change asks the recorder for more, which is always safe.
 */
#include "capture/recorder/fd_states.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "model/effects.h"

static enum fd_state state_for(struct model_context *context, struct description *description)
{
	/* A socket's peer can be looked for only while the fd is open. */
	if (!description || description->peer_looks || description->stops_each_use ||
	    model_name_in_doubt(context, description))
		return FD_UNKNOWN;
	if (!description->seekable)
		return FD_PLAIN;
	/* Each fd has its own count of movers, so with two of them an overlap would go unnoticed.
	 */
	if (description->unseen_moves || description->fd_count > 1 ||
	    (description->offset < 0 && !description->appends))
		return FD_POSITION;
	return description->appends ? FD_APPENDS : FD_FOLLOWED;
}

static uint32_t coarse_duration(const struct recorder *recorder, int64_t duration)
{
	double rate = (double)(recorder->cycles - recorder->first_cycles) /
		      (double)MAX(recorder->time - recorder->first_time, (int64_t)1);

	return coarse_time((uint64_t)(rate * (double)MAX(duration, (int64_t)0)));
}

/* Devices and the files of /proc and its like may count bytes that they have not read. */
static bool reads_data(const struct recorder *recorder, const struct file *file)
{
	for (size_t i = 0; file->kind == KIND_FILE && i < PLAIN_DEVICES; i++)
		if (major(file->device) || recorder->plain_devices[i] == minor(file->device))
			return true;
	return file->kind == KIND_SOCKET;
}

static void set_entry(struct recorder *recorder, struct share *share, struct model_context *context,
		      int fd)
{
	struct fd_entry *entry = share_entry(share, fd);
	struct description *description = files_get(context->files, fd);

	if (!entry)
		return;
	entry->has_name = description && description_has_name(description);
	entry->reads_data = description && reads_data(recorder, description->file);
	entry->is_error_stream = description == files_get(context->files, STDERR_FILENO);
	name_index_note(&recorder->names, &share->names, fd);
	if (entry->has_name)
		entry->name_expires =
			coarse_time(recorder->cycles) +
			coarse_duration(recorder, MIN(description->seen_at + NAME_LIFETIME -
							      context->view->now,
						      NAME_LIFETIME));
	__atomic_store_n(&entry->state, state_for(context, description), __ATOMIC_RELEASE);
}

static void review_entry(const struct share *share, struct model_context *context, int fd)
{
	struct fd_entry *entry = share_entry(share, fd);

	if (entry->state == FD_UNKNOWN)
		return;

	enum fd_state state = state_for(context, files_get(context->files, fd));

	if (state == FD_UNKNOWN)
		entry->state = FD_UNKNOWN;
	else
		fd_entry_raise(entry, state);
}

void fd_states_review(const struct share *share)
{
	if (!share->readers)
		return;

	struct model_context context = task_context(share_task(share));

	review_entry(share, &context, AT_FDCWD);
	for (int fd = 0; (size_t)fd < MIN(context.files->table->capacity, (size_t)FD_STATES); fd++)
		review_entry(share, &context, fd);
}

void fd_states_review_all(struct recorder *recorder)
{
	recorder->name_clock = recorder->tracer->pipeline.model.name_clock;
	recorder->revision = recorder->tracer->pipeline.model.revision;
	fd_states_doubt_ways(recorder);
	for (const struct share *share = recorder->shares; share; share = share->next)
		fd_states_review(share);
}

/* A thread that rests is told when it wakes. */
void fd_states_doubt_ways(const struct recorder *recorder)
{
	for (const struct lane_reader *reader = recorder->readers; reader; reader = reader->next)
		__atomic_add_fetch(&reader->share->region->name_epoch, 1, __ATOMIC_RELAXED);
}

static const struct text *path_of(struct share_names *names, int fd)
{
	const struct task *task = share_task(container_of(names, struct share, names));
	const struct description *description = task ? files_get(&task->files, fd) : NULL;

	return description && description_has_name(description) ? description->file->path : NULL;
}

void fd_states_visit_name(struct recorder *recorder, uint32_t hash, name_visitor visit,
			  void *context)
{
	name_index_visit(&recorder->names, hash, path_of, visit, context);
}

static void review_named(void *unused UNUSED, struct share_names *names, int fd)
{
	const struct share *share = container_of(names, struct share, names);
	struct model_context context = task_context(share_task(share));

	review_entry(share, &context, fd);
}

void fd_states_follow_model(struct recorder *recorder)
{
	const struct model *model = &recorder->tracer->pipeline.model;

	if (recorder->revision != model->revision ||
	    model->all_names_changed_at > recorder->name_clock ||
	    model->name_clock - recorder->name_clock > RECENT_NAMES)
		return fd_states_review_all(recorder);
	fd_states_doubt_ways(recorder);
	while (recorder->name_clock < model->name_clock)
		fd_states_visit_name(recorder,
				     model->changed_names[++recorder->name_clock % RECENT_NAMES],
				     review_named, NULL);
}

/* Every fd that leads to the description, in any process, has the same name. */
static void review_holders(struct recorder *recorder, const struct description *description)
{
	if (description_has_name(description))
		fd_states_visit_name(recorder, name_hash(basename(description->file->path->data)),
				     review_named, NULL);
	else
		fd_states_review_all(recorder);
}

void fd_states_learn_device(struct recorder *recorder, const struct description *description)
{
	if (!description || !description->seekable || description->unseen_moves ||
	    !description->file->fstype || major(description->file->device))
		return;

	uint32_t minor = minor(description->file->device);
	size_t slot = 0;

	while (slot < PLAIN_DEVICES && recorder->plain_devices[slot] &&
	       recorder->plain_devices[slot] != minor)
		slot++;
	if (slot == PLAIN_DEVICES || recorder->plain_devices[slot])
		return;
	recorder->plain_devices[slot] = minor;
	for (const struct share *share = recorder->shares; share; share = share->next)
		share->region->plain_devices[slot] = minor;
}

void fd_states_forget(const struct lane_reader *reader)
{
	struct files *files = &reader->task->files;

	memset(reader->share->region->fds, 0, sizeof(reader->share->region->fds));
	files_expose(files);
	for (int fd = 0; (size_t)fd < files->table->capacity; fd++)
		files_forget(files, fd);
}

static void set_directory(struct recorder *recorder, struct share *share,
			  struct model_context *context)
{
	share->region->name_lifetime = coarse_duration(recorder, NAME_LIFETIME) + 1;
	/* This looks at the working directory again, if that is due. */
	model_find(context, AT_FDCWD);
	set_entry(recorder, share, context, AT_FDCWD);
}

void fd_states_inherit(struct recorder *recorder, struct task *task)
{
	struct model_context context = task_context(task);

	set_directory(recorder, recorder_space_of(task)->share, &context);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		set_entry(recorder, recorder_space_of(task)->share, &context, fd);
}

static void update_own(struct recorder *recorder, struct share *share, struct task *task,
		       const struct call_event *event)
{
	struct model_context context = task_context(task);

	if (effect_of(event->row) == EFFECT_CLOSE_RANGE ||
	    (event->row->action == DOES_FORK && !(task->clone.flags & CLONE_FILES)))
		fd_states_review(share);
	set_directory(recorder, share, &context);
	for (size_t i = 0; i < event->row->arg_count; i++)
		if (event->row->args[i].kind == ARG_FD || event->row->args[i].kind == ARG_DIRFD)
			set_entry(recorder, share, &context, (int)event->args[i].value);
	for (size_t i = 0; i < event->inner_fd_count; i++)
		set_entry(recorder, share, &context, event->inner_fds[i].fd);
	if (event->result)
		set_entry(recorder, share, &context, (int)event->ret);
}

void fd_states_after_call(struct recorder *recorder, struct task *task,
			  const struct call_event *event)
{
	struct recorder_space *space = recorder_space_of(task);
	const struct task *recording = space && space->share ? share_task(space->share) : NULL;
	enum effect effect = effect_of_use(event);
	const struct description *source = files_get(&task->files, event->source.fd);

	if (recording && recording->files.table == task->files.table)
		update_own(recorder, space->share, task, event);
	if (effect == EFFECT_OPEN)
		fd_states_learn_device(recorder, source);
	if (source && source->seekable && effect == EFFECT_FCNTL)
		review_holders(recorder, source);
	if (effect == EFFECT_STEAL ||
	    (effect == EFFECT_CHDIR && task->files.directories->references > 1) ||
	    (effect == EFFECT_SEND && event->inner_fd_count))
		fd_states_review_all(recorder);
}
