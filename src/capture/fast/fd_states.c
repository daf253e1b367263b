/*
 * Other threads run on while we write a state, and may close and reopen its fd.
 * So a state is raised to FD_PLAIN only for an fd that the stopped thread has just
 * used. Every other change asks the recorder for more, which is always safe.
 */
#include "capture/fast/fast.h"

#include "capture/model/effects.h"

static enum fd_state state_for(const struct description *description)
{
	/* A socket's peer can be looked for only while the fd is open. */
	if (!description || description->peer_looks)
		return FD_UNKNOWN;
	return description_needs_position(description) ? FD_POSITION : FD_PLAIN;
}

static void set_state(struct share *share, const struct task *task, int fd)
{
	if (fd >= 0 && fd < FD_STATES)
		share->region->fd_states[fd] = state_for(files_get(&task->files, fd));
}

static void tighten(struct share *share, const struct task *task)
{
	for (int fd = 0; (size_t)fd < MIN(task->files.table->capacity, (size_t)FD_STATES); fd++) {
		const struct description *description = files_get(&task->files, fd);
		uint8_t plain = FD_PLAIN;

		if (description && description_needs_position(description))
			__atomic_compare_exchange_n(&share->region->fd_states[fd], &plain,
						    FD_POSITION, false, __ATOMIC_RELAXED,
						    __ATOMIC_RELAXED);
	}
}

void fd_states_tighten(struct fast *fast)
{
	for (struct share *share = fast->shares; share; share = share->next)
		if (share->reader_count)
			tighten(share, share_task(share));
}

void fd_states_forget(const struct reader *reader)
{
	struct files *files = &reader->task->files;

	memset(reader->share->region->fd_states, FD_UNKNOWN, FD_STATES);
	files_expose(files);
	for (int fd = 0; (size_t)fd < files->table->capacity; fd++)
		files_forget(files, fd);
}

/* Their next calls may be drained when the fds are closed, too late to ask for new names. */
static void refresh_all_names(struct fast *fast)
{
	for (const struct share *share = fast->shares; share; share = share->next) {
		if (share->reader_count) {
			struct scene scene = task_scene(share_task(share));

			model_refresh_names(&scene);
		}
	}
}

static void update_own(struct share *share, const struct task *task, const struct call_event *event)
{
	if (effect_of(event->row) == EFFECT_CLOSE_RANGE)
		memset(share->region->fd_states, FD_UNKNOWN, FD_STATES);
	for (size_t i = 0; i < event->row->arg_count; i++)
		if (event->row->args[i].kind == ARG_FD || event->row->args[i].kind == ARG_DIRFD)
			set_state(share, task, (int)event->args[i].value);
	for (size_t i = 0; i < event->inner_fd_count; i++)
		set_state(share, task, event->inner_fds[i].fd);
	if (event->result)
		set_state(share, task, (int)event->ret);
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

	if (recording && recording->files.table == task->files.table)
		update_own(space->share, task, event);
	if (effect == EFFECT_NAME || effect == EFFECT_MOUNT || effect == EFFECT_ROOT)
		refresh_all_names(fast);
	else if (effect == EFFECT_FCNTL || effect == EFFECT_STEAL ||
		 copies_onto_itself(task, event) ||
		 (effect == EFFECT_SEND && event->inner_fd_count))
		fd_states_tighten(fast);
}
