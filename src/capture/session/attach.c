#include "capture/session/attach.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/detached/detached.h"
#include "capture/detached/spaces.h"
#include "capture/session/deadline.h"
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

#define RETRY_DELAY (20 * MILLISECOND)
#define HINT_PERIOD (500 * MILLISECOND)

/* So many stops in that period take some percent of a thread's time, or more. */
enum { COSTLY_STOPS = 2000 };
/* A seize also fails if it meets an exec or a change of credentials. */
enum { MAX_ATTEMPTS = 50 };

struct attach_session {
	struct session session;
	struct tracer *tracer;
	struct pid_list targets; /* those that -p names */
	int64_t refused;	 /* descendants that --tree could not take */
	struct buffer command_line;
	const char **command;
	struct timer greeting;
	unsigned attempts;

	struct timer hint;
	uint64_t call_stops; /* when the hint was last considered */

	struct pid_list lost; /* processes that have paused --fast, and are to be seized anew */
	struct timer retry;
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

static struct task *any_thread_of(const struct tracer *tracer, pid_t pid)
{
	struct task *task = tracer->tasks;

	while (task && task->process->pid != pid)
		task = task->hh.next;
	return task;
}

/* Returns 0, or the task that could not be seized, with errno set. */
static pid_t seize_process(struct tracer *tracer, pid_t pid)
{
	struct task *first = any_thread_of(tracer, pid);
	int error = ESRCH;

	for (bool found_new = true; found_new;) {
		AUTO_FREE int *tids = NULL;
		size_t count = family_threads(pid, &tids);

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

static void copy_targets(const struct attach_session *session, struct pid_list *copy)
{
	for (size_t i = 0; i < session->targets.count; i++)
		pid_list_add(copy, session->targets.items[i]);
}

static void note_children_left_out(const struct attach_session *session)
{
	CLEANUP(pid_list_deinit) struct pid_list tree = {0};
	size_t count = 0;

	copy_targets(session, &tree);
	targets_add_descendants(&tree);
	for (size_t i = session->targets.count; i < tree.count; i++)
		count += !task_find(session->tracer, tree.items[i]);
	if (count)
		notice("%zu child process%s running already and left out; --tree adds %s", count,
		       count == 1 ? " is" : "es are", count == 1 ? "it" : "them");
}

static void greet(struct timer *timer)
{
	const struct attach_session *session = container_of(timer, struct attach_session, greeting);
	struct tracer *tracer = session->tracer;
	size_t descendants = 0;

	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if (task->is_attached && task->phase == TASK_NEW &&
		    tracer->now - tracer->pipeline.emitter.start < GREETING_PATIENCE)
			return timer_set(&tracer->timers, timer, tracer->now + GREETING_DELAY,
					 greet);
	for (const struct task *task = tracer->tasks; task; task = task->hh.next) {
		AUTO_BUFFER struct buffer waits = {0};

		if (!task->is_attached || task != task->process->threads)
			continue;
		if (!pid_list_has(&session->targets, task->process->pid)) {
			descendants++;
			continue;
		}

		size_t threads = process_thread_count(task->process);

		describe_waits(&waits, task->process);
		notice("attached to %d (%s), %zu thread%s%s", task->process->pid,
		       task->comm ? task->comm->data : "?", threads, threads == 1 ? "" : "s",
		       buffer_string(&waits));
	}
	if (descendants)
		notice("attached to %zu descendant%s too", descendants,
		       descendants == 1 ? "" : "s");
	if (!tracer->options->tree)
		note_children_left_out(session);
}

static bool has_exited(pid_t pid)
{
	struct proc_status status;

	return !proc_status(pid, &status) || (status.state == 'Z' && family_thread_count(pid) <= 1);
}

/* A list from pgrep is out of date at once. The last one left is refused as a single one is. */
static void drop_exited_targets(struct pid_list *targets)
{
	size_t kept = 0;

	for (size_t i = 0; i < targets->count; i++) {
		pid_t pid = targets->items[i];

		if ((kept || i + 1 < targets->count) && has_exited(pid))
			notice("cannot attach to %d: no such process; going on without it", pid);
		else
			targets->items[kept++] = pid;
	}
	targets->count = kept;
}

/* The attempt has failed on task `tid`, with errno set. */
static bool give_up_attempt(struct attach_session *session, pid_t tid)
{
	if (++session->attempts == MAX_ATTEMPTS)
		run_of(session->tracer)->failed = seize_explain(session->tracer, tid) < 0;
	return false;
}

/* A process may fork until it is seized, so the tree is read until it has no new member. */
static bool seize_descendants(struct attach_session *session)
{
	CLEANUP(pid_list_deinit) struct pid_list tree = {0};
	struct tracer *tracer = session->tracer;

	session->refused = 0;
	copy_targets(session, &tree);
	for (bool seized_new = true; seized_new;) {
		size_t next = tree.count;

		seized_new = false;
		for (targets_add_descendants(&tree); next < tree.count; next++) {
			pid_t refused = seize_process(tracer, tree.items[next]);

			seized_new |= !refused;
			if (!refused)
				continue;
			if (errno == EDEADLK || task_find(tracer, tree.items[next]))
				return give_up_attempt(session, refused);
			if (is_no_loss(refused))
				continue;
			seize_explain(tracer, refused);
			session->refused++;
		}
	}
	return true;
}

/* It disturbs no task, so after a failure the end of the thread leaves all as it was. */
static bool seize_all(struct attach_session *session)
{
	drop_exited_targets(&session->targets);
	for (size_t i = 0; i < session->targets.count; i++) {
		pid_t refused = seize_process(session->tracer, session->targets.items[i]);

		if (refused)
			return give_up_attempt(session, refused);
	}
	return !session->tracer->options->tree || seize_descendants(session);
}

/* One that has been in state D since the attach will not stop, so the detach is not to wait. */
static void leave_uninterruptible_tasks(struct tracer *tracer)
{
	struct proc_status status;

	for (struct task *task = tracer->tasks; task; task = task->hh.next)
		if (task->is_attached && task->phase == TASK_NEW &&
		    proc_status(task->tid, &status) && status.state == 'D')
			task->in_syscall = true;
}

static void interrupt_new_tasks(struct tracer *tracer)
{
	for (struct task *task = tracer->tasks; task; task = task->hh.next) {
		if (!task->is_attached || task->phase != TASK_NEW)
			continue;
		leaving_attach(task);
		task_interrupt(task);
		if (tracer->engine)
			spaces_adopt(task);
	}
}

/* A child that was forked during the pause has the recorder's code, and has to be rid of it. */
static void seize_unseen_children(struct tracer *tracer, pid_t pid)
{
	CLEANUP(pid_list_deinit) struct pid_list tree = {0};

	pid_list_add(&tree, pid);
	targets_add_descendants(&tree);
	for (size_t i = 1; i < tree.count; i++) {
		pid_t child = tree.items[i];

		if (any_thread_of(tracer, child) ||
		    !(tracer->options->tree || spaces_find_recorder(child)))
			continue;
		seize_process(tracer, child);
		for (struct task *task = any_thread_of(tracer, child);
		     task && !tracer->options->follow; task = task->next)
			task->interest = TASK_IGNORED;
	}
}

static void seize_lost(struct timer *timer)
{
	struct attach_session *session = container_of(timer, struct attach_session, retry);
	struct tracer *tracer = session->tracer;
	size_t kept = 0;

	for (size_t i = 0; i < session->lost.count; i++) {
		pid_t pid = session->lost.items[i];
		pid_t refused = seize_process(tracer, pid);

		if (refused && errno == EDEADLK && ++session->attempts < MAX_ATTEMPTS)
			session->lost.items[kept++] = pid;
		else if (refused && !is_no_loss(refused))
			seize_explain(tracer, refused);
		seize_unseen_children(tracer, pid);
	}
	session->lost.count = kept;
	interrupt_new_tasks(tracer);
	if (kept)
		timer_set(&tracer->timers, timer, clock_now() + RETRY_DELAY, seize_lost);
	else
		session->attempts = 0;
}

/* At once, since the loop would end if that was the last process. */
static void on_lost(struct session *base, pid_t pid)
{
	struct attach_session *session = container_of(base, struct attach_session, session);

	pid_list_add(&session->lost, pid);
	seize_lost(&session->retry);
}

static bool is_leaving(struct tracer *tracer)
{
	return container_of(tracer->session, struct attach_session, session)->lost.count ||
	       detached_is_leaving(tracer);
}

static void consider_hint(struct timer *timer)
{
	struct attach_session *session = container_of(timer, struct attach_session, hint);
	struct tracer *tracer = session->tracer;
	uint64_t stops = tracer->statistics.call_stops - session->call_stops;

	session->call_stops += stops;
	if (stops < COSTLY_STOPS)
		return timer_set(&tracer->timers, timer, clock_now() + HINT_PERIOD, consider_hint);
	notice("stopping at every system call slows this program down; --fast avoids the stops "
	       "by patching its code (man iotrace-attach)");
}

static bool could_be_fast(const struct tracer *tracer)
{
	return tracer->options->engine == ENGINE_DEFAULT && !tracer->extensions[EXTENSION_PROBES] &&
	       !tracer->extensions[EXTENSION_INJECT];
}

static int prepare_engine(struct attach_session *session)
{
	CLEANUP(pid_list_deinit) struct pid_list processes = {0};
	bool is_needed = session->tracer->engine;

	copy_targets(session, &processes);
	if (session->tracer->options->tree)
		targets_add_descendants(&processes);
	/* Plain -p would show a recorder's calls as the program's, and its stubs as their sites. */
	for (size_t i = 0; i < processes.count && !is_needed; i++)
		is_needed = spaces_find_recorder(processes.items[i]);
	if (!is_needed)
		return 0;
	detached_start(session->tracer, on_lost);
	return spaces_prepare(session->tracer, &processes);
}

static void trace(void *context)
{
	struct attach_session *session = context;
	struct tracer *tracer = session->tracer;
	struct extension *hangs = tracer->extensions[EXTENSION_HANGS];

	if (!seize_all(session)) {
		lifecycle_forget_all(tracer);
		return;
	}
	interrupt_new_tasks(tracer);
	if (tracer->options->duration)
		deadline_arm(tracer->options->duration);

	pid_t first = session->targets.items[0];

	run_start(tracer, first, read_command(session, first));
	if (session->refused)
		tracer_emit_gap(tracer, NULL,
				(struct gap_event){GAP_UNTRACED,
						   "descendants could not be attached to",
						   session->refused, NONE});
	if (!tracer->options->quiet)
		timer_set(&tracer->timers, &session->greeting, clock_now() + GREETING_DELAY, greet);
	if (!tracer->options->quiet && could_be_fast(tracer))
		timer_set(&tracer->timers, &session->hint, clock_now() + HINT_PERIOD,
			  consider_hint);
	loop_run(tracer);
	timer_cancel(&tracer->timers, &session->hint);
	timer_cancel(&tracer->timers, &session->greeting);
	/* It looks at the blocked threads, some of which the detach will wake. */
	if (hangs)
		hangs->finish(hangs);
	if (tracer->engine) {
		detached_leave(tracer);
		loop_finish(tracer, is_leaving);
	}
	timer_cancel(&tracer->timers, &session->retry);
	leave_uninterruptible_tasks(tracer);
	loop_detach(tracer);
}

int attach_run(struct tracer *tracer)
{
	struct attach_session session = {.session.signalled = on_signalled, .tracer = tracer};
	const struct capture_options *given = tracer->options;
	struct capture_options options = *given;
	int status = targets_find(&session.targets, &options.attach);

	/* A tree without the children that are still to come would be of little use. */
	options.follow |= options.tree;
	tracer->options = &options;
	tracer->session = &session.session;
	tracer->loop.waiter.leaves_signals = true;
	if (!status && (prepare_engine(&session) < 0 || run_open(tracer) < 0))
		status = STATUS_TRACER_FAILED;
	if (!status) {
		while (!tracer->pipeline.emitter.started && !run_of(tracer)->failed)
			if (loop_in_thread(trace, &session) < 0)
				run_of(tracer)->failed = true;
		run_of(tracer)->failed |= deadline_catch_up() < 0;
		run_finish(tracer);
		status = run_of(tracer)->failed ? STATUS_TRACER_FAILED : run_of(tracer)->verdict;
	}
	tracer->options = given;
	tracer->session = NULL;
	pid_list_deinit(&session.targets);
	pid_list_deinit(&session.lost);
	free(session.command);
	buffer_deinit(&session.command_line);
	return status;
}
