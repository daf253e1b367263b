#include "capture/stops/lifecycle.h"

#include <sched.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/core/calls.h"
#include "capture/stops/lost_rights.h"
#include "capture/stops/shield.h"
#include "capture/stops/syscall_stops.h"
#include "capture/stops/unread.h"
#include "tracee/proc.h"

/* A parent that was killed inside clone never reports its child, which waits this long at most. */
#define PARENT_PATIENCE (250 * MILLISECOND)
/* While a task is still inside clone, it is more likely to be short of CPU time than dead. */
#define LIVE_PARENT_PATIENCE (5 * SECOND)

/* Looking for so many closed fds costs as much as listing the open ones. */
enum { FEW_FDS = 4 };

struct early_stop {
	struct stop stop;
	int64_t since;
	struct early_stop *prev, *next;
};

static struct early_stop *find_early_stop(const struct tracer *tracer, pid_t tid)
{
	struct early_stop *early;

	DL_SEARCH_SCALAR(tracer->loop.early_stops, early, stop.tid, tid);
	return early;
}

void lifecycle_defer(struct tracer *tracer, struct stop stop)
{
	struct early_stop *early = find_early_stop(tracer, stop.tid);

	/* It was killed before it ran, and an exit or exec of its process waits for its end. */
	if (stop.status >> 16 == PTRACE_EVENT_EXIT) {
		ptrace_continue(stop.tid, 0);
		if (early)
			DL_DELETE(tracer->loop.early_stops, early);
		free(early);
		return;
	}
	if (!early) {
		early = NEW(struct early_stop);
		early->since = tracer->now;
		DL_APPEND(tracer->loop.early_stops, early);
	}
	early->stop = stop;
}

static void report_spawn(struct task *parent, const struct task *child, uint64_t flags)
{
	struct tracer *tracer = child->tracer;
	struct event event = tracer_event(tracer, parent, EVENT_SPAWN, tracer->now);

	event.spawn = (struct spawn_event){
		.pid = child->process->pid,
		.tid = child->tid,
		.flags = (flags & CLONE_THREAD ? SPAWN_THREAD : 0) |
			 (flags & CLONE_FILES ? SPAWN_SHARES_FDS : 0) |
			 (flags & CLONE_FS ? SPAWN_SHARES_CWD : 0),
	};
	if (task_is_reported(child))
		tracer_emit(tracer, &event);
	else if (!(flags & CLONE_THREAD))
		tracer->statistics.children_left_out++;
}

static void adopt_orphan(struct tracer *tracer, pid_t tid)
{
	struct proc_status status = {.pid = tid};

	proc_status(tid, &status);

	struct task *child = task_adopt(tracer, tid, status.pid);

	if (status.pid == tid && tracer->options->follow && tracer->pipeline.emitter.sink)
		child->interest = TASK_REPORTED;
	/* Its fds are found as strangers, though others may hold the same descriptions. */
	for (struct task *task = tracer->tasks; task; task = task->hh.next) {
		if (task == task->process->threads)
			files_expose(&task->files);
		child->own_filter |= task->own_filter;
	}
	EACH_EXTENSION(tracer, spawned, NULL, child);
	report_spawn(NULL, child, status.pid == tid ? 0 : CLONE_THREAD | CLONE_FILES | CLONE_FS);
}

static bool parent_may_report(const struct tracer *tracer, const struct early_stop *early)
{
	int64_t waited = tracer->now - early->since;

	/* The id of a child that is gone may soon be another's. */
	if (waited < PARENT_PATIENCE || !WIFSTOPPED(early->stop.status))
		return waited < PARENT_PATIENCE && tracer->tasks;
	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if (task->clone.entered && !task_is_exiting(task))
			return waited < LIVE_PARENT_PATIENCE && !tracer->loop.detaching;
	return false;
}

bool lifecycle_take_deferred(struct tracer *tracer, struct stop *stop)
{
	struct early_stop *early;
	struct early_stop *next;

	DL_FOREACH_SAFE (tracer->loop.early_stops, early, next) {
		bool known = task_find(tracer, early->stop.tid);

		if (!known && parent_may_report(tracer, early))
			continue;
		*stop = early->stop;
		DL_DELETE(tracer->loop.early_stops, early);
		free(early);
		if (!known && WIFSTOPPED(stop->status))
			adopt_orphan(tracer, stop->tid);
		if (known || WIFSTOPPED(stop->status))
			return true;
	}
	return false;
}

/* The clone may have been under way when we attached, or have its flags in unreadable memory. */
static uint64_t clone_flags_of(const struct task *parent, pid_t child)
{
	struct proc_status status;

	if (parent->clone.entered)
		return parent->clone.flags;
	return proc_status(child, &status) && status.pid != child
		       ? CLONE_THREAD | CLONE_VM | CLONE_FILES | CLONE_FS
		       : 0;
}

/* A shell may never use these itself, and then each of its children would stop to show them. */
static void learn_standard_fds(struct task *parent)
{
	struct model_context context = task_context(parent);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (!files_get(&parent->files, fd))
			model_find(&context, fd);
}

static void spawn(struct task *parent, pid_t tid)
{
	uint64_t flags = clone_flags_of(parent, tid);
	const struct fd_table *table = parent->files.table;
	bool raced = table->changers || table->changes != parent->clone.table_changes;

	if (task_is_reported(parent) && parent->tracer->options->follow && table->references == 1 &&
	    !(flags & CLONE_FILES))
		learn_standard_fds(parent);

	struct task *child = task_spawn(parent, tid, flags);

	waiter_expect(&parent->tracer->loop.waiter, tid);
	/* Another thread closed or replaced an fd around the moment that the kernel copied them. */
	if (raced && task_is_modelled(child) && !(flags & CLONE_FILES)) {
		struct model_context context = task_context(child);

		files_expose(&child->files);
		model_verify(&context);
	}
	EACH_EXTENSION(parent->tracer, spawned, parent, child);
	report_spawn(parent, child, flags);
}

void on_spawn_stop(struct task *parent)
{
	struct tracer *tracer = parent->tracer;
	unsigned long message;

	if (!ptrace_event_message(parent->tid, &message))
		return resume_unread(parent, 0);

	pid_t tid = (pid_t)message;

	/* The child may be adopted already, or have come and gone. */
	if (!task_find(tracer, tid) &&
	    (find_early_stop(tracer, tid) || waiter_will_report(&tracer->loop.waiter, tid)))
		spawn(parent, tid);

	/* The id is the result only in our own pid namespace, and a vfork has yet to wait. */
	bool has_ended = parent->clone.entered && !(parent->call && parent->call->selected) &&
			 !(parent->clone.flags & (CLONE_VFORK | CLONE_UNTRACED));

	parent->clone.entered = false;
	if (has_ended && syscall_can_skip_exit(parent))
		syscall_skip_exit(parent, tid);
	else
		task_resume(parent, 0);
}

void lifecycle_forget(struct task *task)
{
	calls_abandon(task);
	shield_drop(task);
	task_free(task);
}

void lifecycle_forget_all(struct tracer *tracer)
{
	struct early_stop *early;
	struct early_stop *next;

	while (tracer->tasks)
		lifecycle_forget(tracer->tasks);
	DL_FOREACH_SAFE (tracer->loop.early_stops, early, next)
		free(early);
	tracer->loop.early_stops = NULL;
}

static void forget_unlisted_fds(struct task *task)
{
	AUTO_FREE int *fds = NULL;
	char directory[32];

	snprintf(directory, sizeof(directory), "/proc/%d/fd", task->tid);

	size_t count = proc_list(directory, &fds);

	files_keep_only(&task->files, fds, count);
}

/* One listing settles most fds, where a look at each would take long if there are many. */
static void close_on_exec(struct task *task)
{
	struct model_context context = task_context(task);
	size_t known = 0;

	for (int fd = STDERR_FILENO + 1; (size_t)fd < task->files.table->capacity; fd++)
		known += files_get(&task->files, fd) != NULL;
	if (known > FEW_FDS)
		forget_unlisted_fds(task);
	model_verify(&context);
}

static void report_exec(struct task *task, pid_t former_tid)
{
	const struct file *file = task->call ? task->call->model.event.source.file : NULL;
	AUTO_TEXT struct text *path = file ? text_ref(file->path) : proc_link(task->tid, "exe");
	struct event event = tracer_event(task->tracer, task, EVENT_EXEC, task->tracer->now);

	event.exec = (struct exec_event){path, former_tid};
	tracer_emit(task->tracer, &event);
}

/* By the time of an exec every thread is reaped, but the leader and the one that takes its id. */
static struct task *any_other_thread(const struct task *leader)
{
	return leader->next ? leader->next : leader->process->threads;
}

struct task *lifecycle_find_exec_thread(struct tracer *tracer, struct stop stop)
{
	for (struct task *task = tracer->tasks; stop.status >> 16 == PTRACE_EVENT_EXEC && task;
	     task = task->hh.next) {
		if (task->process->pid == stop.tid) {
			task_change_tid(task, stop.tid);
			return task;
		}
	}
	return NULL;
}

/* The kernel reports the exec under the leader's id, whichever thread it was. */
void on_exec_stop(struct task *leader)
{
	struct tracer *tracer = leader->tracer;
	pid_t pid = leader->tid;
	unsigned long former;

	/* If it was killed meanwhile, the exec has happened all the same. */
	bool is_known = ptrace_event_message(pid, &former);
	bool alive = is_known || !ptrace_task_was_killed();
	struct task *task = is_known ? task_find(tracer, (pid_t)former) : any_other_thread(leader);

	if (!task || task->process != leader->process)
		task = leader;
	if (!alive)
		former = (unsigned long)task->tid;
	if (task != leader) {
		lifecycle_forget(leader);
		task_change_tid(task, pid);
	}

	struct open_call *exec = TAKE(task->call);

	calls_abandon(task);
	task->call = exec;
	task->phase = TASK_RUNNING;
	task_renew(task);
	if (tracer->session->executed)
		tracer->session->executed(tracer->session, task);
	if (task_is_modelled(task))
		close_on_exec(task);
	explain_setuid(task);
	EACH_EXTENSION(tracer, executed, task);
	if (task_is_reported(task))
		report_exec(task, (pid_t)former);
	syscall_check_arch(task);
	if (alive && syscall_can_skip_exit(task))
		syscall_skip_exit(task, 0);
	else if (alive)
		task_resume(task, 0);
}

void on_exiting_stop(struct task *task)
{
	task->phase = TASK_EXITING;
	task->hold = NOT_HELD;
	EACH_EXTENSION(task->tracer, exiting, task);
	task_resume(task, 0);
}

void on_task_gone(struct task *task, int status)
{
	struct tracer *tracer = task->tracer;
	struct event event = tracer_event(tracer, task, EVENT_EXIT, tracer->now);

	calls_abandon(task);
	event.exit = (struct exit_event){
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
		.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
		.core_dumped = WIFSIGNALED(status) && WCOREDUMP(status),
	};
	if (task_is_reported(task))
		tracer_emit(tracer, &event);
	if (tracer->session->ended)
		tracer->session->ended(tracer->session, task);
	lifecycle_forget(task);
}
