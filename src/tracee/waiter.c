/*
 * waitpid(-1) looks at every tracee, while waitpid(tid) takes constant time.
 * With few tasks the first will do. With many, we ask for the tasks that stopped
 * last and the one that SIGCHLD names, and sweep over all of them only now and
 * then, because SIGCHLDs merge: when a sweep's share of the time has come, or
 * when nothing has stopped for as long as a few sweeps take.
 *
 * Each round queues all that are ready before any is resumed, so that a busy task
 * cannot starve the others.
 */
#include "tracee/waiter.h"

#include <errno.h>
#include <sched.h>
#include <sys/wait.h>

#include "base/clock.h"

/* This matches every tracee, and no ordinary child such as an output's command. */
#define TRACEES __WCLONE
#define PEEK (WEXITED | WSTOPPED | WNOHANG | WNOWAIT | TRACEES)

#define POLL_TIME (60 * MICROSECOND)
#define LONGEST_LOOK MICROSECOND /* at one task, in a sweep */

enum {
	FEW_TASKS = 32,
	/* Sweeps that find nothing take one part in this many of the time: less as they go on. */
	FIRST_SWEEP_SHARE = 25,
	LAST_SWEEP_SHARE = 100,
	IDLE_SWEEP_SHARE = 4,
	RECENT_STOPS = 16,	/* a task that has no part in so many counts as quiet */
	LONGEST_POLL_PAUSE = 8, /* as a power of two */
};

void waiter_init(struct waiter *waiter)
{
	cpu_set_t cpus;

	*waiter = (struct waiter){
		.may_poll = sched_getaffinity(0, sizeof(cpus), &cpus) < 0 || CPU_COUNT(&cpus) > 1,
	};
}

void waiter_deinit(struct waiter *waiter)
{
	free(waiter->queue);
}

static bool is_queued(const struct waiter *waiter, pid_t tid)
{
	for (size_t i = waiter->queue_head; i < waiter->queue_tail; i++)
		if (waiter->queue[i].tid == tid)
			return true;
	return false;
}

static void enqueue(struct waiter *waiter, pid_t tid, int status)
{
	GROW(waiter->queue, waiter->queue_capacity, waiter->queue_tail + 1);
	waiter->queue[waiter->queue_tail++] = (struct stop){tid, status};
}

/* Queues a stop of `tid`, or of any task for -1. Returns as waitpid does. */
static pid_t collect(struct waiter *waiter, pid_t tid)
{
	siginfo_t info = {0};
	int status;

	if (waiter->leaves_signals) {
		if (waitid(tid < 0 ? P_ALL : P_PID, (id_t)tid, &info, PEEK) < 0)
			return -1;
		tid = info.si_pid;
		if (!tid)
			return 0;
	}
	if (info.si_code == CLD_TRAPPED && info.si_status < NSIG) {
		if (!is_queued(waiter, tid))
			enqueue(waiter, tid, W_STOPCODE(info.si_status));
		return tid;
	}
	tid = waitpid(tid, &status, WNOHANG | TRACEES);
	if (tid > 0)
		enqueue(waiter, tid, status);
	return tid;
}

void waiter_reap(const struct waiter *waiter, pid_t tid)
{
	siginfo_t info = {0};

	/* A task that has been killed meanwhile has a new stop to report. */
	if (waiter->leaves_signals && waitid(P_PID, (id_t)tid, &info, PEEK) == 0 &&
	    info.si_code == CLD_TRAPPED && info.si_status < NSIG)
		waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOHANG | TRACEES);
}

/* False if there are no tracees. */
static bool sweep(struct waiter *waiter, const struct tracee_list *tasks)
{
	size_t count = tasks->count;
	pid_t found = collect(waiter, waiter->only ? waiter->only : -1);

	/* A stop that is not reaped is found again, and hides the others. */
	for (size_t queued = 0; found > 0 && count > 1 && queued < waiter->queue_tail &&
				waiter->queue_tail < FEW_TASKS;) {
		queued = waiter->queue_tail;
		found = collect(waiter, -1);
	}
	/* Each waitpid(-1) starts over, so with many ready it is cheaper to ask each. */
	for (const void *task = found > 0 && count > 1 ? tasks->first : NULL; task;) {
		pid_t tid;

		task = tasks->next(task, &tid);
		collect(waiter, tid);
	}
	waiter->swept = found <= 0;
	return found >= 0 || waiter->queue_tail || (waiter->has_news && count);
}

static void ask_recent(struct waiter *waiter, bool all)
{
	waiter->turn = (waiter->turn + 1) % WAITER_RECENT;
	waiter->asked_all |= all;
	for (size_t i = 0; i < WAITER_RECENT; i++) {
		struct recent *recent = &waiter->recent[i];
		bool is_due = all || i == waiter->turn || recent->until > waiter->stops;

		if (is_due && recent->tid && collect(waiter, recent->tid) < 0)
			*recent = (struct recent){0};
	}
}

/* When to sweep, in a wait that began at `since`. */
static int64_t sweep_due(const struct waiter *waiter, int64_t since)
{
	return waiter->swept ? waiter->next_sweep
			     : MIN(waiter->next_sweep,
				   since + POLL_TIME + waiter->sweep_time * IDLE_SWEEP_SHARE);
}

static bool look_among_many(struct waiter *waiter, const struct tracee_list *tasks, int64_t since,
			    int64_t now)
{
	if (now < sweep_due(waiter, since)) {
		ask_recent(waiter, false);
		return true;
	}

	bool any = sweep(waiter, tasks);
	int64_t end = clock_now();

	/* More than the usual one means that stops do hide behind each other. */
	if (waiter->queue_tail > 1)
		waiter->sweep_share = 0;
	else
		waiter->sweep_share =
			MIN(waiter->sweep_share + FIRST_SWEEP_SHARE, (unsigned)LAST_SWEEP_SHARE);
	/* A sweep that lost the CPU halfway says nothing about the next. */
	waiter->sweep_time = MIN(end - now, (int64_t)tasks->count * LONGEST_LOOK);
	waiter->next_sweep = end + waiter->sweep_time * waiter->sweep_share;
	return any;
}

void waiter_expect(struct waiter *waiter, pid_t tid)
{
	struct recent *place = waiter->recent;

	for (size_t i = 1; i < WAITER_RECENT && place->tid != tid; i++)
		if (waiter->recent[i].tid == tid || waiter->recent[i].until < place->until)
			place = &waiter->recent[i];
	*place = (struct recent){tid, waiter->stops + RECENT_STOPS};
}

static bool take_signal(const sigset_t *set, int64_t timeout, siginfo_t *signal)
{
	struct timespec time = to_timespec(MAX(timeout, (int64_t)0));

	return sigtimedwait(set, signal, &time) > 0;
}

bool waiter_take_signal(siginfo_t *signal)
{
	sigset_t set;

	sigfillset(&set);
	sigdelset(&set, SIGCHLD);
	return take_signal(&set, 0, signal);
}

/* True if a signal other than SIGCHLD came. */
static bool sleep_until(struct waiter *waiter, bool few, int64_t timeout, siginfo_t *signal)
{
	siginfo_t taken;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	if (signal)
		sigfillset(&set);
	if (!take_signal(&set, timeout, &taken))
		return false;
	if (signal && taken.si_signo != SIGCHLD) {
		*signal = taken;
		return true;
	}
	waiter->swept = waiter->asked_all = false;
	if (!few && taken.si_pid > 0)
		collect(waiter, taken.si_pid);
	return false;
}

static int64_t poll_time(struct waiter *waiter)
{
	if (waiter->poll_pause) {
		waiter->poll_pause--;
		return 0;
	}
	return waiter->may_poll ? POLL_TIME : 0;
}

/* One slow call among quick ones is no reason to stop; a run of them is. */
static void judge_poll(struct waiter *waiter, bool paid)
{
	if (paid) {
		waiter->poll_misses /= 2;
	} else {
		waiter->poll_misses =
			MIN(waiter->poll_misses + 1, (unsigned)LONGEST_POLL_PAUSE + 1);
		waiter->poll_pause = (1U << (waiter->poll_misses - 1)) - 1;
	}
}

static enum wait_result fill_queue(struct waiter *waiter, const struct tracee_list *tasks,
				   int64_t deadline, siginfo_t *signal)
{
	bool few = tasks->count <= FEW_TASKS;
	int64_t now = clock_now();
	int64_t since = now;
	int64_t poll_end = now + poll_time(waiter);
	bool polling = poll_end > now;
	unsigned looks = 0;

	for (;; now = clock_now()) {
		looks++;
		if (!(few ? sweep(waiter, tasks) : look_among_many(waiter, tasks, since, now)))
			return WAIT_NO_TRACEES;
		if (waiter->queue_tail || (waiter->has_news && waiter->has_news(waiter)))
			break;
		if (now < poll_end && now < deadline)
			continue;
		if (polling)
			judge_poll(waiter, false);
		polling = false;
		if (now >= deadline)
			return WAIT_TIMEOUT;

		bool may_hide = !few && !waiter->swept;

		if (may_hide && !waiter->asked_all)
			ask_recent(waiter, true);
		if (waiter->queue_tail)
			break;

		int64_t end = may_hide ? MIN(deadline, sweep_due(waiter, since)) : deadline;

		if (sleep_until(waiter, few, end - now, signal))
			return WAIT_SIGNAL;
	}
	/* A tracee that shares our core stops either before the first look or after the last. */
	if (polling && looks > 1)
		judge_poll(waiter, true);
	return waiter->queue_tail ? WAIT_STOP : WAIT_TIMEOUT;
}

enum wait_result waiter_next(struct waiter *waiter, const struct tracee_list *tasks,
			     int64_t deadline, struct stop *stop, siginfo_t *signal)
{
	if (waiter->queue_head == waiter->queue_tail) {
		waiter->queue_head = waiter->queue_tail = 0;

		enum wait_result result = fill_queue(waiter, tasks, deadline, signal);

		if (result != WAIT_STOP)
			return result;
	}
	*stop = waiter->queue[waiter->queue_head++];
	waiter->stops++;
	waiter_expect(waiter, stop->tid);
	return WAIT_STOP;
}

bool waiter_has_tracees(void)
{
	siginfo_t info;

	return waitid(P_ALL, 0, &info, PEEK) == 0;
}

/* 1 if the task has something to report, 0 if it is running, -1 if it is no tracee. */
static int peek(pid_t tid)
{
	siginfo_t info = {0};

	if (waitid(P_PID, (id_t)tid, &info, PEEK) < 0)
		return -1;
	return info.si_pid != 0;
}

bool waiter_has_stop(const struct waiter *waiter, pid_t tid)
{
	return peek(tid) != 0 || is_queued(waiter, tid);
}

bool waiter_will_report(const struct waiter *waiter, pid_t tid)
{
	return tid > 0 && (peek(tid) >= 0 || is_queued(waiter, tid));
}
