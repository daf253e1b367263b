/*
 * Other threads run on while we write an entry, and may close and reopen its fd.
 * So an entry is set afresh only for an fd that the stopped thread has just used.
 * Every other change asks the recorder for more, which is always safe.
 */
#include "capture/fast/fast.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include "capture/model/effects.h"

static enum fd_state state_for(struct scene *scene, struct description *description)
{
	/* A socket's peer can be looked for only while the fd is open. */
	if (!description || description->peer_looks || model_name_in_doubt(scene, description))
		return FD_UNKNOWN;
	if (!description->seekable)
		return FD_PLAIN;
	if (description->unseen_moves || (description->offset < 0 && !description->appends))
		return FD_POSITION;
	return description->appends ? FD_APPENDS : FD_FOLLOWED;
}

static struct fd_entry *entry_of(const struct share *share, int fd)
{
	if (fd == AT_FDCWD)
		return &share->region->cwd;
	return fd >= 0 && fd < FD_STATES ? &share->region->fds[fd] : NULL;
}

static uint32_t coarse_duration(const struct fast *fast, int64_t duration)
{
	double rate = (double)(fast->cycles - fast->first_cycles) /
		      (double)MAX(fast->time - fast->first_time, (int64_t)1);

	return coarse_time((uint64_t)(rate * (double)MAX(duration, (int64_t)0)));
}

static void set_entry(const struct fast *fast, const struct share *share, struct scene *scene,
		      int fd)
{
	struct fd_entry *entry = entry_of(share, fd);
	struct description *description = files_get(scene->files, fd);

	if (!entry)
		return;
	entry->has_name = description && description_has_name(description);
	if (entry->has_name)
		entry->name_expires =
			coarse_time(fast->cycles) +
			coarse_duration(fast,
					MIN(description->seen_at + NAME_LIFETIME - scene->view->now,
					    NAME_LIFETIME));
	__atomic_store_n(&entry->state, state_for(scene, description), __ATOMIC_RELEASE);
}

static void review_entry(const struct share *share, struct scene *scene, int fd)
{
	struct fd_entry *entry = entry_of(share, fd);

	if (entry->state == FD_UNKNOWN)
		return;

	enum fd_state state = state_for(scene, files_get(scene->files, fd));

	if (state == FD_UNKNOWN)
		entry->state = FD_UNKNOWN;
	else
		fd_entry_raise(entry, state);
}

void fd_states_review(const struct share *share)
{
	if (!share->readers)
		return;

	struct scene scene = task_scene(share_task(share));

	review_entry(share, &scene, AT_FDCWD);
	for (int fd = 0; (size_t)fd < MIN(scene.files->table->capacity, (size_t)FD_STATES); fd++)
		review_entry(share, &scene, fd);
}

void fd_states_review_all(struct fast *fast)
{
	fast->name_clock = fast->tracer->model.name_clock;
	fast->revision = fast->tracer->model.revision;
	for (const struct share *share = fast->shares; share; share = share->next) {
		__atomic_add_fetch(&share->region->name_epoch, 1, __ATOMIC_RELAXED);
		fd_states_review(share);
	}
}

void fd_states_learn_device(struct fast *fast, const struct description *description)
{
	if (!description || !description->seekable || description->unseen_moves ||
	    !description->file->fstype || major(description->file->device))
		return;

	uint32_t minor = minor(description->file->device);
	size_t slot = 0;

	while (slot < PLAIN_DEVICES && fast->plain_devices[slot] &&
	       fast->plain_devices[slot] != minor)
		slot++;
	if (slot == PLAIN_DEVICES || fast->plain_devices[slot])
		return;
	fast->plain_devices[slot] = minor;
	for (const struct share *share = fast->shares; share; share = share->next)
		share->region->plain_devices[slot] = minor;
}

void fd_states_forget(const struct reader *reader)
{
	struct files *files = &reader->task->files;

	memset(reader->share->region->fds, 0, sizeof(reader->share->region->fds));
	files_expose(files);
	for (int fd = 0; (size_t)fd < files->table->capacity; fd++)
		files_forget(files, fd);
}

static void update_own(const struct fast *fast, const struct share *share, struct task *task,
		       const struct call_event *event)
{
	struct scene scene = task_scene(task);

	share->region->name_lifetime = coarse_duration(fast, NAME_LIFETIME) + 1;
	if (effect_of(event->row) == EFFECT_CLOSE_RANGE)
		fd_states_review(share);
	/* This looks at the working directory again, if that is due. */
	model_find(&scene, AT_FDCWD);
	set_entry(fast, share, &scene, AT_FDCWD);
	for (size_t i = 0; i < event->row->arg_count; i++)
		if (event->row->args[i].kind == ARG_FD || event->row->args[i].kind == ARG_DIRFD)
			set_entry(fast, share, &scene, (int)event->args[i].value);
	for (size_t i = 0; i < event->inner_fd_count; i++)
		set_entry(fast, share, &scene, event->inner_fds[i].fd);
	if (event->result)
		set_entry(fast, share, &scene, (int)event->ret);
}

/* The model then loses the offset, for each fd of that description in any process. */
static bool copies_onto_itself(const struct task *task, const struct call_event *event)
{
	return event->op == OP_COPY && event->source.fd >= 0 && event->target.fd >= 0 &&
	       files_get(&task->files, event->source.fd) ==
		       files_get(&task->files, event->target.fd);
}

void fd_states_after_call(struct fast *fast, struct task *task, const struct call_event *event)
{
	struct fast_space *space = fast_space_of(task);
	const struct task *recording = space && space->share ? share_task(space->share) : NULL;
	enum effect effect = effect_of_use(event);
	const struct description *source = files_get(&task->files, event->source.fd);

	if (recording && recording->files.table == task->files.table)
		update_own(fast, space->share, task, event);
	if (effect == EFFECT_OPEN)
		fd_states_learn_device(fast, source);
	if ((effect == EFFECT_FCNTL && source && source->seekable) || effect == EFFECT_STEAL ||
	    (effect == EFFECT_CHDIR && task->files.directories->references > 1) ||
	    copies_onto_itself(task, event) || (effect == EFFECT_SEND && event->inner_fd_count))
		fd_states_review_all(fast);
}
