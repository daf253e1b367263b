#include "capture/session/attach.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/session/run.h"
#include "capture/session/seize.h"
#include "capture/session/targets.h"
#include "capture/stops/leaving.h"
#include "capture/stops/lifecycle.h"
#include "capture/stops/loop.h"
#include "tracee/proc.h"

/* The greeting waits for each thread's first stop, which one in an uninterruptible sleep puts off.
 */
#define GREETING_DELAY (10 * MILLISECOND)
#define GREETING_PATIENCE SECOND

/* A seize also fails if it meets an exec or a change of credentials. */
enum { MAX_ATTEMPTS = 50 };

struct attach_session {
	struct session session;
	struct tracer *tracer;
	struct targets targets;
	struct buffer command_line;
	const char **command;
	struct timer greeting;
	unsigned attempts;
};

static void on_signalled(struct session *base, const siginfo_t *info)
{
	struct tracer *tracer = container_of(base, struct attach_session, session)->tracer;
	int signal = info->si_signo;

	if (signal_ends_trace(signal))
		tracer->loop.ending = true;
	else
		run_control(tracer, signal);
}

/* A kernel without kcmp cannot say, and threads nearly always share. */
static bool shares(pid_t a, pid_t b, int what)
{
	return syscall(SYS_kcmp, a, b, what, 0, 0) <= 0;
}

/* `first` is the process's first seized thread, which is not the leader if that has exited. */
static void add_task(struct tracer *tracer, struct task **first, pid_t pid, pid_t tid)
{
	struct proc_status status;
	struct task *task;

	if (*first) {
		task = task_spawn(
			*first, tid,
			CLONE_THREAD | CLONE_VM |
				(shares((*first)->tid, tid, KCMP_FILES) ? CLONE_FILES : 0) |
				(shares((*first)->tid, tid, KCMP_FS) ? CLONE_FS : 0));
		text_replace(&task->comm, proc_comm(tid));
	} else {
		task = *first = task_adopt(tracer, tid, pid);
	}
	task->interest = TASK_REPORTED;
	task->is_attached = true;
	task->own_filter = proc_status(tid, &status) && status.seccomp_mode;
}

/* A thread that has exited, or that the kernel attached when a seized one started it. */
static bool is_no_loss(pid_t tid)
{
	struct proc_status status;
	int saved = errno;
	bool harmless = !proc_status(tid, &status) || status.state == 'Z' || status.state == 'X' ||
			status.tracer == gettid();

	errno = saved;
	return harmless;
}

/* A seize that has waited for another thread's exec meets the dead leader. Its id lives on. */
static bool seize_thread(const struct tracer *tracer, pid_t tid)
{
	return seize_without_blocking(tracer, tid) ||
	       (errno == EPERM && seize_without_blocking(tracer, tid));
}

/* Returns 0, or the task that could not be seized, with errno set. */
static pid_t seize_process(struct tracer *tracer, pid_t pid)
{
	struct task *first = NULL;
	char directory[32];
	int error = ESRCH;

	snprintf(directory, sizeof(directory), "/proc/%d/task", pid);
	for (bool found_new = true; found_new;) {
		AUTO_FREE int *tids = NULL;
		size_t count = proc_list(directory, &tids);

		found_new = false;
		for (size_t i = 0; i < count; i++) {
			if (task_find(tracer, tids[i]))
				continue;
			if (seize_thread(tracer, tids[i])) {
				add_task(tracer, &first, pid, tids[i]);
				found_new = true;
			} else if (errno == EDEADLK || !is_no_loss(tids[i])) {
				return tids[i];
			} else {
				error = errno;
			}
		}
	}
	errno = error;
	return first ? 0 : pid;
}

static const char *const *read_command(struct attach_session *session, pid_t pid)
{
	struct buffer *line = &session->command_line;
	size_t capacity = 0;
	size_t count = 0;

	if (!proc_read(line, pid, "cmdline"))
		line->size = 0;
	GROW(session->command, capacity, 1);
	for (size_t at = 0; at < line->size; at += strlen(line->data + at) + 1) {
		GROW(session->command, capacity, count + 2);
		session->command[count++] = line->data + at;
	}
	return session->command;
}

/* Calls that are not traced get no event, yet they are what a hung process is mostly in. */
static void describe_waits(struct buffer *out, const struct process *process)
{
	struct wait {
		int number;
		enum arch arch;
		size_t threads;
	} waits[8];
	size_t count = 0;

	for (const struct task *task = process->threads; task; task = task->next) {
		size_t i = 0;

		while (i < count && waits[i].number != task->found_in)
			i++;
		if (task->found_in == NONE || i == ARRAY_SIZE(waits))
			continue;
		if (i == count)
			waits[count++] = (struct wait){task->found_in, task->raw.arch, 0};
		waits[i].threads++;
	}
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(
			arch_to_audit(waits[i].arch), waits[i].number);

		buffer_printf(out, "%s %zu in %s", i ? "," : "; blocked:", waits[i].threads,
			      name ? name : "another call");
	}
}

static void greet(struct timer *timer)
{
	struct tracer *tracer = container_of(timer, struct attach_session, greeting)->tracer;

	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if (task->is_attached && task->phase == TASK_NEW &&
		    tracer->now - tracer->pipeline.emitter.start < GREETING_PATIENCE)
			return timer_set(&tracer->timers, timer, tracer->now + GREETING_DELAY,
					 greet);
	for (const struct task *task = tracer->tasks; task; task = task->hh.next) {
		AUTO_BUFFER struct buffer waits = {0};
		const struct task *thread;
		size_t threads;

		if (!task->is_attached || task != task->process->threads)
			continue;
		DL_COUNT(task, thread, threads);
		describe_waits(&waits, task->process);
		notice("attached to %d (%s), %zu thread%s%s", task->process->pid,
		       task->comm ? task->comm->data : "?", threads, threads == 1 ? "" : "s",
		       buffer_string(&waits));
	}
}

/* It disturbs no task, so after a failure the end of the thread leaves all as it was. */
static bool seize_all(struct attach_session *session)
{
	for (size_t i = 0; i < session->targets.count; i++) {
		pid_t refused = seize_process(session->tracer, session->targets.pids[i]);

		if (refused && ++session->attempts == MAX_ATTEMPTS)
			run_of(session->tracer)->failed =
				seize_explain(session->tracer, refused) < 0;
		if (refused)
			return false;
	}
	return true;
}

static void trace(void *context)
{
	struct attach_session *session = context;
	struct tracer *tracer = session->tracer;
	pid_t first = session->targets.pids[0];

	if (!seize_all(session)) {
		lifecycle_forget_all(tracer);
		return;
	}
	for (struct task *task = tracer->tasks; task; task = task->hh.next) {
		leaving_attach(task);
		task_interrupt(task);
	}
	run_start(tracer, first, read_command(session, first));
	if (!tracer->options->quiet)
		timer_set(&tracer->timers, &session->greeting, clock_now() + GREETING_DELAY, greet);
	loop_run(tracer);
	timer_cancel(&tracer->timers, &session->greeting);
	loop_detach(tracer);
}

int attach_run(struct tracer *tracer)
{
	struct attach_session session = {.session.signalled = on_signalled, .tracer = tracer};
	int status = targets_find(&session.targets, &tracer->options->attach);

	tracer->session = &session.session;
	if (!status && run_open(tracer) < 0)
		status = STATUS_TRACER_FAILED;
	if (!status) {
		while (!tracer->pipeline.emitter.started && !run_of(tracer)->failed)
			if (loop_in_thread(trace, &session) < 0)
				run_of(tracer)->failed = true;
		run_finish(tracer);
		status = run_of(tracer)->failed ? STATUS_TRACER_FAILED : run_of(tracer)->verdict;
	}
	tracer->session = NULL;
	free(session.targets.pids);
	free(session.command);
	buffer_deinit(&session.command_line);
	return status;
}
