/* The extension that decides when to look for blocked threads, and at what -p has found. */
#include "capture/core/calls.h"
#include "capture/diagnosis/blocked.h"
#include "capture/diagnosis/facts.h"
#include "capture/diagnosis/open_fds.h"
#include "capture/stacks/stacks.h"
#include "event/hang_facts.h"
#include "tracee/family.h"

#define LOOK_PERIOD (100 * MILLISECOND)
enum { LOOKS_PER_ROUND = 16 };

struct hang_watch {
	struct extension extension;
	struct tracer *tracer;
	const struct task *attaching; /* the task whose first stop is being handled */
	bool has_listed;	      /* what -p found */
	bool has_finished;
	int64_t looked_at, surveyed_at;
	pid_t next_look;
};

static struct hang_watch *watch_of(struct extension *extension)
{
	return container_of(extension, struct hang_watch, extension);
}

static bool is_found_process(const struct task *task)
{
	return task->is_attached && task == task->process->threads;
}

static void send_children_left_out(struct tracer *tracer)
{
	CLEANUP(family_deinit) struct family family = {0};
	CLEANUP(pid_list_deinit) struct pid_list tree = {0};
	struct fact fact = {.kind = FACT_CHILDREN_LEFT_OUT};

	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if (is_found_process(task))
			pid_list_add(&tree, task->process->pid);
	family_add_descendants(&family, &tree);
	for (size_t i = 0; i < tree.count; i++)
		fact.numbers[0] += !task_find(tracer, tree.items[i]);

	struct event event = fact_event(tracer, NULL, &fact);

	if (fact.numbers[0])
		account_send(tracer, &event);
}

/* Once, at the first stop or tick: a process in state D never stops. */
static void list_what_was_found(struct hang_watch *watch)
{
	struct tracer *tracer = watch->tracer;

	if (watch->has_listed || tracer->options->command || !tracer_is_recording(tracer))
		return;
	watch->has_listed = true;
	if (!tracer->options->tree)
		send_children_left_out(tracer);
	for (struct task *task = tracer->tasks; task; task = task->hh.next)
		if (is_found_process(task))
			open_fds_send(task);
}

static void stopped(struct extension *extension, struct task *task, int wait_status UNUSED)
{
	struct hang_watch *watch = watch_of(extension);

	list_what_was_found(watch);
	watch->attaching = task->is_attached && task->phase == TASK_NEW ? task : NULL;
}

/* The epoll_wait that a server is found in is no event, and so has no stack yet. */
static void call_entered(struct extension *extension, struct task *task, struct open_call *call)
{
	if (watch_of(extension)->attaching == task && !call->stack)
		call->stack = task_stack(task);
}

static void look_at(struct task *task)
{
	struct thread_sleep sleep;

	if (!task_is_reported(task) || task->call || task->in_syscall ||
	    !sleep_read_state(&sleep, task->tid))
		return;
	if (!task->slots[EXTENSION_HANGS])
		task->slots[EXTENSION_HANGS] = NEW(struct seen_sleep);

	struct seen_sleep *seen = task->slots[EXTENSION_HANGS];

	if (sleep.state != 'S' && sleep.state != 'D') {
		seen->since = 0;
	} else if (!seen->since || seen->sleep.switches != sleep.switches) {
		sleep_read_call(&sleep, task->tid);
		*seen = (struct seen_sleep){sleep, task->tracer->now};
	}
}

/* Under the filter, futex and the like make no stop: only a look now and then dates a sleep. */
static bool tick(struct extension *extension)
{
	struct hang_watch *watch = watch_of(extension);
	struct tracer *tracer = watch->tracer;

	list_what_was_found(watch);
	if (!tracer_is_recording(tracer) || tracer->now - watch->looked_at < LOOK_PERIOD)
		return false;
	watch->looked_at = tracer->now;

	struct task *task = task_find(tracer, watch->next_look) ?: tracer->tasks;

	for (size_t i = 0; task && i < LOOKS_PER_ROUND; i++, task = task->hh.next)
		look_at(task);
	watch->next_look = task ? task->tid : 0;
	return false;
}

static bool has_fresh_survey(const struct hang_watch *watch)
{
	return watch->surveyed_at && watch->tracer->now - watch->surveyed_at < SURVEY_LIFETIME;
}

/* A user ends a hung command with Ctrl-C or timeout(1), and after that nothing is blocked. */
static bool signalled(struct extension *extension, struct task *task, const siginfo_t *info)
{
	struct hang_watch *watch = watch_of(extension);
	int signal = info->si_signo;
	bool ends = signal == SIGINT || signal == SIGTERM || signal == SIGQUIT;
	bool from_outside = info->si_code == SI_KERNEL ||
			    (info->si_code == SI_USER && !task_find(task->tracer, info->si_pid));

	if (ends && from_outside && task->tracer->options->command && !has_fresh_survey(watch) &&
	    blocked_survey(task->tracer, signal))
		watch->surveyed_at = task->tracer->now;
	return false;
}

/* -p calls this before it lets go of the tasks, and the end of the run calls it again. */
static void finish(struct extension *extension)
{
	struct hang_watch *watch = watch_of(extension);

	if (watch->has_finished)
		return;
	watch->has_finished = true;
	tracer_read_clock(watch->tracer);
	list_what_was_found(watch);
	if (!has_fresh_survey(watch))
		blocked_survey(watch->tracer, 0);
}

static void task_freed(struct extension *extension UNUSED, struct task *task)
{
	free(TAKE(task->slots[EXTENSION_HANGS]));
}

static void free_watch(struct extension *extension)
{
	free(watch_of(extension));
}

int hangs_init(struct tracer *tracer)
{
	if (!tracer->options->account)
		return 0;

	struct hang_watch *watch = NEW(struct hang_watch);

	watch->tracer = tracer;
	watch->extension = (struct extension){
		.stopped = stopped,
		.call_entered = call_entered,
		.signalled = signalled,
		.task_freed = task_freed,
		.tick = tick,
		.finish = finish,
		.free = free_watch,
	};
	tracer->extensions[EXTENSION_HANGS] = &watch->extension;
	return 0;
}
