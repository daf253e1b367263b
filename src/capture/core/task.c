#include "capture/core/task.h"

#include <sched.h>
#include <sys/ptrace.h>

#include "capture/core/stop_view.h"
#include "capture/core/tracer.h"
#include "capture/stops/shield.h"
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
	task->is_new = true;
	task->found_in = NONE;
	stop_view_init(&task->view);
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
	child->reported = parent->reported && (is_thread || parent->tracer->options->follow);
	child->modelled = child->reported || (parent->modelled && flags & (CLONE_FILES | CLONE_FS));
	if (child->modelled) {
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
	shield_drop(task);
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

static bool wants_syscall_stops(const struct task *task)
{
	return task->in_syscall || task->call || task->shield || task->settled ||
	       (task->modelled && (task->own_filter || !task->tracer->has_filter));
}

/* Here and below, ESRCH means that the task is dying. Its exit will be reported. */
void task_resume(struct task *task, int signal)
{
	if (task->held) {
		task->stop_deferred = true;
		task->deferred_signal = signal;
		return;
	}
	EACH_EXTENSION(task->tracer, resuming, task);
	ptrace(wants_syscall_stops(task) ? PTRACE_SYSCALL : PTRACE_CONT, task->tid, NULL,
	       (long)signal);
}

bool task_get_siginfo(pid_t tid, siginfo_t *info)
{
	return ptrace(PTRACE_GETSIGINFO, tid, NULL, info) == 0 &&
	       (info->si_signo != SIGTRAP || info->si_code != (SIGTRAP | PTRACE_EVENT_EXIT << 8));
}

void task_interrupt(struct task *task)
{
	ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
}

void task_hold(struct task *task)
{
	task->held = true;
}

void task_release(struct task *task)
{
	bool deferred = task->stop_deferred;

	task->held = task->stop_deferred = false;
	if (deferred)
		task_resume(task, task->deferred_signal);
}

struct model_context task_context(struct task *task)
{
	task->view.now = tracer_wall_time(task->tracer, task->tracer->now);
	return (struct model_context){&task->tracer->model, &task->files, &task->view};
}
