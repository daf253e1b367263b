#include "capture/stops/loop.h"

#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/core/calls.h"
#include "capture/stops/lifecycle.h"
#include "capture/stops/shield.h"
#include "capture/stops/signal_stops.h"
#include "capture/stops/syscall_stops.h"

#define BUSY_TICK (25 * MILLISECOND)
#define IDLE_TICK (500 * MILLISECOND)
/* A task in an uninterruptible sleep cannot stop, and must not keep the user waiting. */
#define DETACH_PATIENCE (2 * SECOND)
#define LEADER_PATIENCE (500 * MILLISECOND)

static void on_signal_to_tracer(struct tracer *tracer, const siginfo_t *signal)
{
	tracer->session->signalled(tracer->session, signal);
}

static void on_tick(struct timer *timer)
{
	struct tracer *tracer = container_of(timer, struct tracer, loop.tick);
	bool busy = tracer->loop.was_busy || tracer->loop.early_stops;
	siginfo_t signal;

	busy |= ENGINE_SAYS(tracer, flush);
	for (size_t id = 0; id < EXTENSION_COUNT; id++)
		if (tracer->extensions[id] && tracer->extensions[id]->tick)
			busy |= tracer->extensions[id]->tick(tracer->extensions[id]);
	while (waiter_take_signal(&signal))
		on_signal_to_tracer(tracer, &signal);
	pipeline_announce(&tracer->pipeline, tracer->now);
	emitter_flush(&tracer->pipeline.emitter, FLUSH_TICK);
	tracer->loop.was_busy = false;
	tracer->loop.ticks_slowly =
		!busy && !(tracer->pipeline.unannounced && tracer_is_recording(tracer));
	timer_set(&tracer->timers, timer,
		  clock_now() + (tracer->loop.ticks_slowly ? IDLE_TICK : BUSY_TICK), on_tick);
}

static void note_activity(struct tracer *tracer)
{
	tracer->loop.was_busy = true;
	if (tracer->loop.ticks_slowly || !tracer->loop.tick.prev)
		timer_set(&tracer->timers, &tracer->loop.tick, tracer->now + BUSY_TICK, on_tick);
	tracer->loop.ticks_slowly = false;
}

static bool is_needed(const struct task *task)
{
	const struct tracer *tracer = task->tracer;

	if (tracer->loop.detaching)
		return false;
	for (size_t id = 0; id < EXTENSION_COUNT; id++)
		if (tracer->extensions[id] && tracer->extensions[id]->needs &&
		    tracer->extensions[id]->needs(tracer->extensions[id], task))
			return true;
	return tracer->has_filter || task_is_modelled(task);
}

/* The task is held at a stop. A signal that it stopped for goes with it. */
static void detach(struct task *task)
{
	int64_t result;

	if (shield_can_end_alone(task))
		shield_keep_sequel(task);
	else if (shield_holds_registers(task) && shield_yield(task, &result))
		syscall_complete(task, result);
	EACH_EXTENSION(task->tracer, detaching, task);
	if (ptrace_detach(task->tid, task->held_signal))
		lifecycle_forget(task);
	else
		task->hold = NOT_HELD; /* killed: it will stop once more, or exit */
}

static void on_first_stop(struct task *task)
{
	task->phase = TASK_RUNNING;
	if (task->is_attached) {
		EACH_EXTENSION(task->tracer, attached, task);
		syscall_adopt(task);
	} else {
		EACH_EXTENSION(task->tracer, started, task);
	}
}

static void dispatch(struct task *task, int status)
{
	int signal = WSTOPSIG(status);

	switch (status >> 16) {
	case PTRACE_EVENT_SECCOMP:
		return on_syscall_stop(task);
	case PTRACE_EVENT_FORK:
	case PTRACE_EVENT_VFORK:
	case PTRACE_EVENT_CLONE:
		return on_spawn_stop(task);
	case PTRACE_EVENT_EXEC:
		return on_exec_stop(task);
	case PTRACE_EVENT_EXIT:
		return on_exiting_stop(task);
	case PTRACE_EVENT_STOP:
		return signal == SIGTRAP ? on_interrupt_stop(task) : on_group_stop(task, signal);
	default:
		return signal == SYSCALL_STOP_SIGNAL ? on_syscall_stop(task)
						     : on_signal_stop(task, signal);
	}
}

/* An interrupt could cut a blocked call short, so a task inside one is left alone if it may be. */
static bool must_stop_to_leave(const struct task *task)
{
	bool injected = task->call && task->call->model.event.flags & CALL_INJECTED;

	return !task_is_exiting(task) &&
	       (!task->in_syscall || (task->shield && !shield_can_end_alone(task)) || injected ||
		task->tracer->extensions[EXTENSION_PROBES]);
}

/*
 * A handler that runs after the detach has to end a wait that the shield is running again. On
 * aarch64 the kernel sees to that only from an exit stop, so the task first goes on into its wait.
 * Not so from a signal's stop: under a stream of signals it would never get there.
 */
static void detach_or_send_on(struct task *task, bool is_exit_stop)
{
	if (shield_reruns_wait(task)) {
		if (is_exit_stop || ARCH_NATIVE != ARCH_AARCH64)
			shield_leave_to_kernel(task);
		else if (!task->held_signal)
			return task_release(task);
	}
	detach(task);
}

/* The stop is handled as ever, but ends in a detach in place of the resume. */
static void dispatch_last(struct task *task, struct stop stop)
{
	struct tracer *tracer = task->tracer;
	bool is_entry = WSTOPSIG(stop.status) == SYSCALL_STOP_SIGNAL && !task->in_syscall;
	bool is_exit = WSTOPSIG(stop.status) == SYSCALL_STOP_SIGNAL && task->in_syscall;

	/*
	 * A detach wakes the task as a signal would, which can spoil a call that it is
	 * about to make. It is sent back to make the call afresh, or stays to the exit stop.
	 */
	if (is_entry && !shield_reruns_wait(task) && syscall_put_off(task)) {
		task->held_signal = 0;
		return detach(task);
	}
	task->hold = is_entry || stop.status >> 16 == PTRACE_EVENT_EXEC ? NOT_HELD : HOLD_WANTED;
	dispatch(task, stop.status);
	task = task_find(tracer, stop.tid);
	if (task && task->hold == HELD)
		detach_or_send_on(task, is_exit);
	else if (task && (!is_entry || must_stop_to_leave(task)))
		task_interrupt(task);
}

static void on_stop(struct tracer *tracer, struct stop stop)
{
	struct task *task = task_find(tracer, stop.tid);

	note_activity(tracer);
	if (!task && !(task = lifecycle_find_exec_thread(tracer, stop)))
		return lifecycle_defer(tracer, stop);

	bool is_engines_signal = ENGINE_SAYS(tracer, catch_up, task, stop.status);

	EACH_EXTENSION(tracer, stopped, task, stop.status);
	if (!WIFSTOPPED(stop.status))
		return on_task_gone(task, stop.status);
	tracer->statistics.stops++;
	if (task->phase == TASK_NEW)
		on_first_stop(task);
	if (is_engines_signal)
		task_resume(task, 0);
	else if (is_needed(task))
		dispatch(task, stop.status);
	else
		dispatch_last(task, stop);
	task = tracer->loop.waiter.leaves_signals ? task_find(tracer, stop.tid) : NULL;
	if (task && task->hold == HELD && stop.status >> 16 == 0)
		waiter_reap(&tracer->loop.waiter, stop.tid);
}

static const void *next_task(const void *pointer, pid_t *tid)
{
	const struct task *task = pointer;

	*tid = task->tid;
	return task->hh.next;
}

/* A failed output must not disturb the command: the trace ends, and the command runs on. */
static bool must_end(const struct tracer *tracer)
{
	return tracer->loop.ending ||
	       (tracer->pipeline.emitter.sink_failed && !tracer->loop.finishing);
}

/* False if no tracee is left. */
static bool step(struct tracer *tracer, int64_t limit)
{
	struct stop stop;
	siginfo_t signal;
	/* A timer's events would come between calls that are known to have ended. */
	bool has_stops = tracer->loop.waiter.queue_head < tracer->loop.waiter.queue_tail;
	int64_t next_timer = has_stops ? tracer->now : timers_run(&tracer->timers, tracer->now);

	if (tracer->loop.early_stops && lifecycle_take_deferred(tracer, &stop)) {
		on_stop(tracer, stop);
		return true;
	}
	if (tracer->engine && tracer->engine->serve && tracer->engine->serve(tracer->engine)) {
		note_activity(tracer);
		next_timer = timers_run(&tracer->timers, tracer->now);
	}
	if (must_end(tracer))
		return true;
	calls_discount_delay(tracer, tracer->loop.looked_at);

	const struct tracee_list tasks = {HASH_COUNT(tracer->tasks), tracer->tasks, next_task};
	enum wait_result result =
		waiter_next(&tracer->loop.waiter, &tasks, MIN(next_timer, limit), &stop, &signal);

	tracer->loop.looked_at = tracer->now = clock_now();
	if (result == WAIT_STOP) {
		on_stop(tracer, stop);
	} else if (result == WAIT_SIGNAL) {
		note_activity(tracer);
		on_signal_to_tracer(tracer, &signal);
	}
	return result != WAIT_NO_TRACEES;
}

void loop_run(struct tracer *tracer)
{
	note_activity(tracer);
	while (!must_end(tracer) && step(tracer, INT64_MAX))
		continue;
	tracer->loop.ending = false;
}

void loop_finish(struct tracer *tracer, bool (*is_unfinished)(struct tracer *tracer))
{
	tracer->loop.finishing = true;
	do
		tracer->loop.ending = false;
	while (is_unfinished(tracer) && step(tracer, clock_now() + MILLISECOND));
}

static bool leader_must_stop(const struct task *task)
{
	return task->tid == task->process->pid && must_stop_to_leave(task);
}

static bool any_must_stop(const struct tracer *tracer, bool (*must_stop)(const struct task *task))
{
	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if (must_stop(task))
			return true;
	return tracer->loop.early_stops ||
	       tracer->loop.waiter.queue_head < tracer->loop.waiter.queue_tail;
}

/* Interrupts those tasks, and serves stops until they are gone. */
static void detach_all(struct tracer *tracer, bool (*must_stop)(const struct task *task),
		       int64_t limit)
{
	for (struct task *task = tracer->tasks; task; task = task->hh.next)
		if (must_stop(task))
			task_interrupt(task);
	/* A stop that has been collected must be served, or its signal would be lost. */
	do
		tracer->loop.ending = false;
	while (any_must_stop(tracer, must_stop) && step(tracer, limit) &&
	       (tracer->now < limit ||
		tracer->loop.waiter.queue_head < tracer->loop.waiter.queue_tail));
}

void loop_detach(struct tracer *tracer)
{
	int64_t began = clock_now();
	struct task *task;
	struct task *next;

	tracer->loop.detaching = tracer->loop.finishing = true;
	HASH_ITER (hh, tracer->tasks, task, next)
		if (task->hold == HELD)
			detach(task);
	/*
	 * While a leader is traced, the kernel queues the signals that its process ignores. While
	 * it is stopped, they wake another thread, which then needs the shield. So leaders go
	 * first.
	 */
	detach_all(tracer, leader_must_stop, began + LEADER_PATIENCE);
	detach_all(tracer, must_stop_to_leave, began + DETACH_PATIENCE);
}

struct tracing_job {
	void (*trace)(void *context);
	void *context;
	pid_t tid;
};

static void *run_job(void *pointer)
{
	struct tracing_job *job = pointer;

	job->tid = gettid();
	job->trace(job->context);
	return NULL;
}

int loop_in_thread(void (*trace)(void *context), void *context)
{
	struct tracing_job job = {.trace = trace, .context = context};
	pthread_t thread;
	int error = pthread_create(&thread, NULL, run_job, &job);

	if (error)
		return fail("cannot start a thread: %s; raise the limit on processes (ulimit -u)",
			    strerror(error));
	pthread_join(thread, NULL);
	/* The kernel lets the joiner go on before it lets the tracees go. */
	while (tgkill(getpid(), job.tid, 0) == 0)
		usleep(100);
	return 0;
}
