#include "capture/core/task.h"

#include <sched.h>

#include "tracee/proc.h"

struct task *task_find(const struct tracer *tracer, pid_t tid)
{
	struct task *task;

	HASH_FIND_INT(tracer->tasks, &tid, task);
	return task;
}

/* `shared` is another process's, or NULL for a new one. */
static struct space *space_get(struct space *shared)
{
	struct space *space = shared ? shared : NEW(struct space);

	space->references++;
	return space;
}

static void space_put(struct tracer *tracer, struct space *space)
{
	if (--space->references)
		return;
	EACH_EXTENSION(tracer, space_freed, space);
	free(space);
}

static struct process *process_new(pid_t pid, struct space *shared)
{
	struct process *process = NEW(struct process);

	process->pid = pid;
	process->space = space_get(shared);
	return process;
}

static struct task *task_new(struct tracer *tracer, pid_t tid, struct process *process)
{
	struct task *task = NEW(struct task);

	task->tracer = tracer;
	task->tid = tid;
	task->process = process;
	task->found_in = NONE;
	task->view = *tracer->stop_view;
	DL_APPEND(process->threads, task);
	HASH_ADD_INT(tracer->tasks, tid, task);
	return task;
}

struct task *task_spawn(struct task *parent, pid_t tid, uint64_t flags)
{
	struct process *process = parent->process;
	bool is_thread = flags & CLONE_THREAD;

	if (!is_thread)
		process = process_new(tid, flags & CLONE_VM ? process->space : NULL);

	struct task *child = task_new(parent->tracer, tid, process);

	child->comm = text_ref(parent->comm);
	child->own_filter = parent->own_filter;
	if (task_is_reported(parent) && (is_thread || parent->tracer->options->follow))
		child->interest = TASK_REPORTED;
	else if (task_is_modelled(parent) && flags & (CLONE_FILES | CLONE_FS))
		child->interest = TASK_MODELLED;
	if (task_is_modelled(child)) {
		files_inherit(&child->files, &parent->files, flags);
	} else {
		files_init(&child->files);
		files_expose(&parent->files);
	}
	return child;
}

struct task *task_adopt(struct tracer *tracer, pid_t tid, pid_t pid)
{
	struct task *sibling = task_find(tracer, pid);
	struct task *task;

	if (sibling) {
		task = task_spawn(sibling, tid, CLONE_THREAD | CLONE_VM | CLONE_FILES | CLONE_FS);
	} else {
		task = task_new(tracer, tid, process_new(pid, NULL));
		files_init(&task->files);
	}
	text_replace(&task->comm, proc_comm(tid));
	return task;
}

void task_renew(struct task *task)
{
	space_put(task->tracer, task->process->space);
	task->process->space = space_get(NULL);
	files_unshare(&task->files, CLONE_FILES);
	text_replace(&task->comm, proc_comm(task->tid));
}

void task_change_tid(struct task *task, pid_t tid)
{
	HASH_DEL(task->tracer->tasks, task);
	task->tid = tid;
	HASH_ADD_INT(task->tracer->tasks, tid, task);
}

void task_free(struct task *task)
{
	struct tracer *tracer = task->tracer;
	struct process *process = task->process;

	EACH_EXTENSION(tracer, task_freed, task);
	HASH_DEL(tracer->tasks, task);
	DL_DELETE(process->threads, task);
	if (!process->threads) {
		space_put(tracer, process->space);
		free(process);
	}
	files_deinit(&task->files);
	text_unref(task->comm);
	text_unref(task->tag);
	free(task);
}

size_t process_thread_count(const struct process *process)
{
	const struct task *task;
	size_t count;

	DL_COUNT(process->threads, task, count);
	return count;
}

bool task_wants_call_stops(const struct task *task)
{
	return task->in_syscall || task->call || task->shield || task->settled ||
	       (task_is_modelled(task) && (task->own_filter || !task->tracer->has_filter));
}

void task_resume(struct task *task, int signal)
{
	struct engine *engine = task->tracer->engine;

	if (task->hold != NOT_HELD) {
		task->hold = HELD;
		task->held_signal = signal;
		return;
	}
	TELL_ENGINE(task->tracer, resuming, task, signal);
	if (engine && engine->detaches && engine->detaches(engine, task, signal))
		return;
	if (task_wants_call_stops(task))
		ptrace_continue_to_call(task->tid, signal);
	else
		ptrace_continue(task->tid, signal);
}

void task_interrupt(struct task *task)
{
	ptrace_interrupt(task->tid);
}

void task_hold(struct task *task)
{
	task->hold = MAX(task->hold, HOLD_WANTED);
}

void task_release(struct task *task)
{
	bool was_held = task->hold == HELD;

	task->hold = NOT_HELD;
	if (was_held)
		task_resume(task, task->held_signal);
}

struct model_context task_context(struct task *task)
{
	task->view.now = tracer_wall_time(task->tracer, task->tracer->now);
	return (struct model_context){&task->tracer->pipeline.model, &task->files, &task->view};
}

void task_borrow(struct task *task, struct remote *remote)
{
	remote_begin(remote, task->process->pid, task->tid, task->raw.arch, true);
	remote->is_alone = task_is_alone(task);
}

void task_give_back(struct task *task, struct remote *remote)
{
	task->in_syscall = false;
	remote_end_at_call(remote, &task->raw);
}

struct event tracer_event(const struct tracer *tracer, const struct task *task,
			  enum event_type type, int64_t time)
{
	struct actor actor = task ? task_actor(task) : (struct actor){0};

	return emitter_event(&tracer->pipeline.emitter, task ? &actor : NULL, type, time);
}

void tracer_emit_gap(struct tracer *tracer, const struct task *task, struct gap_event gap)
{
	struct event event = tracer_event(tracer, task, EVENT_GAP, tracer->now);

	event.gap = gap;
	tracer_emit(tracer, &event);
}
