#include "capture/diagnosis/blocked.h"

#include <seccomp.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/diagnosis/facts.h"
#include "capture/diagnosis/other_side.h"
#include "capture/stacks/stacks.h"
#include "tracee/proc.h"

/* A shorter wait is a program at work, unless it has lasted for half of the run. */
#define SHORTEST_BLOCK (100 * MILLISECOND)
/* For all the stops that are asked for to get stacks. */
#define STOP_PATIENCE (500 * MILLISECOND)
enum { MAX_NAMED_HOLDERS = 16, MAX_UNTRACED_PROCESSES = 64 };

struct blocked_thread {
	struct task *task; /* NULL for a thread that is not traced */
	struct sleeping_call call;
	char *name; /* `call` borrows it */
	char state;
	int64_t dur;
	struct text *channel;
	bool will_stop;
};

struct blocked_threads {
	struct machine_survey machine;
	struct blocked_thread *items;
	size_t count, capacity;
	struct pid_list untraced; /* processes that have been looked at */
	pid_t counted_pid;
	size_t thread_count; /* of that process */
};

static bool is_asleep(const struct thread_sleep *sleep)
{
	return sleep->state == 'S' || sleep->state == 'D';
}

static char *name_of(const struct raw_call *raw)
{
	return seccomp_syscall_resolve_num_arch(arch_to_audit(raw->arch), (int)raw->number)
		       ?: xasprintf("syscall_%ju", (uintmax_t)raw->number);
}

/* `raw` is NULL outside a call. */
static struct blocked_thread *add_thread(struct blocked_threads *threads, pid_t pid, pid_t tid,
					 char state, const struct raw_call *raw)
{
	GROW(threads->items, threads->capacity, threads->count + 1);

	struct blocked_thread *thread = &threads->items[threads->count++];

	thread->call = (struct sleeping_call){.pid = pid, .tid = tid};
	thread->state = state;
	thread->channel = state == 'D' ? sleep_channel(tid) : NULL;
	if (!raw)
		return thread;
	thread->call.raw = *raw;
	thread->call.name = thread->name = name_of(raw);
	other_side_find(&threads->machine, &thread->call);
	return thread;
}

/* After a stop, the kernel goes on with some calls under this name, with the same arguments. */
static bool is_restarted(const struct raw_call *raw)
{
	return call_by_number(raw->arch, raw->number) == call_by_id(CALL_restart_syscall);
}

/*
 * Since when the task has been in its call, which is put into `sleep`; 0 if it is not blocked.
 * With `woken`, a signal may have ended the sleep a moment ago.
 */
static int64_t blocked_since(const struct task *task, struct thread_sleep *sleep, bool woken)
{
	const struct seen_sleep *seen = task->slots[EXTENSION_HANGS];
	const struct tracer *tracer = task->tracer;

	if (!is_asleep(sleep) && !woken)
		return 0;
	if (task->call) {
		sleep->in_call = true;
		sleep->call = task->call->raw;
		return task->call->began;
	}
	if (task->in_syscall && task->phase == TASK_RUNNING) {
		sleep->in_call = true;
		sleep->call = task->raw;
		if (is_restarted(&task->raw) && task->found_in != NONE)
			sleep->call.number = (uint64_t)task->found_in;
		return task->entered_at;
	}
	if (seen && seen->since && sleep->switches <= seen->sleep.switches + (woken ? 2 : 0)) {
		*sleep = seen->sleep;
		sleep->call.arch = task->raw.ip ? task->raw.arch : ARCH_NATIVE;
		return seen->since;
	}
	/* It has not come to the stop that the attach asked for. */
	if (task->is_attached && task->phase == TASK_NEW && is_asleep(sleep)) {
		sleep_read_call(sleep, task->tid);
		return tracer->pipeline.emitter.start;
	}
	return 0;
}

static void look_at_task(struct blocked_threads *threads, struct task *task, bool woken)
{
	const struct tracer *tracer = task->tracer;
	int64_t run_time = tracer->now - tracer->pipeline.emitter.start;
	struct thread_sleep sleep;

	if (!task_is_reported(task) || task_is_exiting(task) ||
	    !sleep_read_state(&sleep, task->tid))
		return;
	if (task->phase == TASK_LISTENING) {
		add_thread(threads, task->process->pid, task->tid, 'T', NULL)->task = task;
		return;
	}

	int64_t since = blocked_since(task, &sleep, woken);

	if (!since || tracer->now - since < (task->is_attached ? MIN(SHORTEST_BLOCK, run_time / 2)
							       : SHORTEST_BLOCK))
		return;

	struct blocked_thread *thread =
		add_thread(threads, task->process->pid, task->tid, sleep.state == 'D' ? 'D' : 'S',
			   sleep.in_call ? &sleep.call : NULL);

	thread->task = task;
	thread->dur = tracer->now - since;
}

/* A circle of locks may run through processes that are not traced. */
static void look_at_untraced(struct blocked_threads *threads, pid_t pid)
{
	const struct task *task = task_find(threads->machine.tracer, pid);
	AUTO_FREE int *tids = NULL;

	if ((task && task_is_reported(task)) || pid_list_has(&threads->untraced, pid) ||
	    threads->untraced.count == MAX_UNTRACED_PROCESSES)
		return;
	pid_list_add(&threads->untraced, pid);

	size_t count = family_threads(pid, &tids);

	for (size_t i = 0; i < count; i++) {
		struct thread_sleep sleep;

		if (!sleep_read_state(&sleep, tids[i]) || !is_asleep(&sleep))
			return;
		sleep_read_call(&sleep, tids[i]);
		if (sleep.in_call)
			add_thread(threads, pid, tids[i], sleep.state, &sleep.call);
	}
}

static void follow_holders(struct blocked_threads *threads)
{
	for (size_t i = 0; i < threads->count; i++) {
		const struct sleeping_call call = threads->items[i].call;

		if (call.awaits != AWAITS_FILE_LOCK && call.awaits != AWAITS_CHILD)
			continue;
		for (size_t j = 0; j < call.holders.count; j++)
			look_at_untraced(threads, call.holders.items[j]);
	}
}

/* The kernel takes these calls up again after a stop, and the program sees nothing of it. */
static bool survives_a_stop(const char *name)
{
	static const char *const names[] = {
		"futex",     "futex_time64", "futex_waitv",   "wait4",		 "waitid",
		"waitpid",   "pause",	     "rt_sigsuspend", "clock_nanosleep", "restart_syscall",
		"nanosleep", "poll",	     "ppoll",	      "select",		 "pselect6",
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(names); i++)
		if (strcmp(names[i], name) == 0)
			return true;
	return false;
}

/* A call that the recorder makes has no stop, and its registers are not the program's. */
static bool needs_unwinding(const struct task *task)
{
	return task && task->tracer->extensions[EXTENSION_STACKS] &&
	       (!task->call || (!task->call->stack && task->in_syscall));
}

/* The stops are only looked at: the loop, or the detach, deals with them as with any other. */
static void stop_for_stacks(struct blocked_threads *threads)
{
	const struct waiter *waiter = &threads->machine.tracer->loop.waiter;
	int64_t limit = clock_now() + STOP_PATIENCE;

	for (size_t i = 0; i < threads->count; i++) {
		struct blocked_thread *thread = &threads->items[i];
		struct proc_status status;

		if (!needs_unwinding(thread->task) || thread->task->shield ||
		    !survives_a_stop(thread->name) || !proc_status(thread->call.tid, &status) ||
		    status.tracer != gettid())
			continue;
		if (status.state == 'S')
			task_interrupt(thread->task);
		thread->will_stop = status.state == 'S' || status.state == 'R';
	}
	for (size_t i = 0; i < threads->count; i++)
		while (threads->items[i].will_stop && clock_now() < limit &&
		       !waiter_has_stop(waiter, threads->items[i].call.tid))
			usleep(100);
}

static struct stack *stack_of(struct task *task)
{
	if (needs_unwinding(task))
		return task_stack(task);
	return task && task->call ? stack_ref(task->call->stack) : NULL;
}

static void send_about(struct tracer *tracer, const struct sleeping_call *call,
		       const struct fact *fact, struct stack *stack)
{
	struct event event = fact_event(tracer, NULL, fact);

	event.pid = call->pid;
	event.tid = call->tid;
	event.stack = stack;
	account_send(tracer, &event);
}

static void send_holders(struct tracer *tracer, const struct sleeping_call *call)
{
	for (size_t i = 0; i < MIN(call->holders.count, MAX_NAMED_HOLDERS); i++) {
		pid_t pid = call->holders.items[i];
		AUTO_TEXT struct text *comm = proc_comm(call->holder_thread ?: pid);
		const struct task *task = task_find(tracer, pid);
		struct proc_status status = {0};

		proc_status(pid, &status);

		const struct fact fact = {
			.kind = FACT_OTHER_SIDE,
			.numbers = {[OTHER_PID] = pid,
				    [OTHER_TID] = call->holder_thread,
				    [OTHER_STATE] = task && task->phase == TASK_LISTENING
							    ? 'T'
							    : status.state},
			.other_comm = text_string(comm),
		};

		send_about(tracer, call, &fact, NULL);
	}
}

static size_t thread_count_of(struct blocked_threads *threads, pid_t pid)
{
	if (threads->counted_pid != pid)
		threads->thread_count = family_thread_count(pid);
	threads->counted_pid = pid;
	return threads->thread_count;
}

/* The model has the whole path of a file that a call names; /proc has only the argument. */
static const struct file *file_of(const struct blocked_thread *thread)
{
	const struct open_call *open = thread->task ? thread->task->call : NULL;
	const struct file *file = thread->call.file;

	return open && open->model.event.source.file && (!file || !file->inode) &&
			       open->model.event.op != OP_WAIT
		       ? open->model.event.source.file
		       : file;
}

static void send_thread(struct blocked_threads *threads, const struct blocked_thread *thread)
{
	const struct sleeping_call *call = &thread->call;
	const struct file *file = file_of(thread);
	AUTO_TEXT struct text *comm = proc_comm(call->tid);
	struct stack *stack = stack_of(thread->task);
	const struct fact fact = {
		.kind = FACT_BLOCKED,
		.numbers = {[BLOCKED_DUR] = thread->dur,
			    [BLOCKED_STATE] = thread->state,
			    [BLOCKED_ON] = call->awaits,
			    [BLOCKED_THREADS] = (int64_t)thread_count_of(threads, call->pid),
			    [BLOCKED_UNTRACED] = !thread->task,
			    [BLOCKED_TIMED] = call->timed,
			    [BLOCKED_FDS] = (int64_t)call->polled,
			    [BLOCKED_HOLDERS] = (int64_t)call->holders.count},
		.label = thread->name,
		.detail = text_string(thread->channel),
		.path = file ? text_string(file->path) : NULL,
		.endpoint = file ? text_string(file->endpoint) : NULL,
		.comm = text_string(comm),
	};

	send_about(threads->machine.tracer, call, &fact, stack);
	stack_unref(stack);
	send_holders(threads->machine.tracer, call);
}

static void blocked_threads_deinit(struct blocked_threads *threads)
{
	for (size_t i = 0; i < threads->count; i++) {
		sleeping_call_deinit(&threads->items[i].call);
		text_unref(threads->items[i].channel);
		free(threads->items[i].name);
	}
	free(threads->items);
	pid_list_deinit(&threads->untraced);
	machine_survey_deinit(&threads->machine);
}

bool blocked_survey(struct tracer *tracer, int signal)
{
	CLEANUP(blocked_threads_deinit) struct blocked_threads threads = {.machine.tracer = tracer};
	const struct fact opening = {.kind = FACT_SURVEY, .numbers = {signal}};

	if (!tracer_is_recording(tracer))
		return false;
	for (struct task *task = tracer->tasks; task; task = task->hh.next)
		look_at_task(&threads, task, signal);
	if (!threads.count)
		return false;
	follow_holders(&threads);
	stop_for_stacks(&threads);
	send_about(tracer, &(struct sleeping_call){0}, &opening, NULL);
	for (size_t i = 0; i < threads.count; i++)
		send_thread(&threads, &threads.items[i]);
	return true;
}
