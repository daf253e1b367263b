/* Waits for the next stop of any tracee, fairly, at a cost that does not grow with their number. */
#pragma once

#include <signal.h>

#include "base/util.h"

/* The tasks that the caller knows of. `next` gives one's id, and returns the one after it. */
struct tracee_list {
	size_t count;
	const void *first;
	const void *(*next)(const void *task, pid_t *tid);
};

struct stop {
	pid_t tid;
	int status; /* as waitpid gives it */
};

enum { WAITER_RECENT = 16 };

/* Every signal must be blocked. */
struct waiter {
	pid_t only; /* if set, other tracees are left alone */
	/* If set, tasks may be no tracees. A wait ends when it is true, and asks at each SIGCHLD.
	 */
	bool (*has_news)(struct waiter *waiter);
	/*
	 * If set, a stop for a signal is only looked at. Reaping it would take the signal from the
	 * task, which would lose it if we died. So such a task must be resumed, or waiter_reap()ed.
	 */
	bool leaves_signals;
	struct stop *queue;
	size_t queue_capacity, queue_head, queue_tail;

	uint64_t stops; /* handed out */
	struct recent {
		pid_t tid;
		uint64_t until; /* a count of stops */
	} recent[WAITER_RECENT];
	size_t turn;	/* of those in `recent` that have been quiet, one is asked in each look */
	bool asked_all; /* of `recent`, since the last SIGCHLD was taken */
	unsigned sweep_share;
	int64_t sweep_time; /* that the last one took */
	int64_t next_sweep;
	bool swept; /* no SIGCHLD was taken since the last sweep, so no stop hides behind one */

	/* Polling is worth it only while stops come soon and a CPU is free for it. */
	bool may_poll;
	unsigned poll_misses;
	unsigned poll_pause; /* waits to go before the next try */
};

enum wait_result { WAIT_STOP, WAIT_SIGNAL, WAIT_TIMEOUT, WAIT_NO_TRACEES };

void waiter_init(struct waiter *waiter);
void waiter_deinit(struct waiter *waiter);

/* WAIT_SIGNAL fills `signal`, if given, with one to the tracer. */
enum wait_result waiter_next(struct waiter *waiter, const struct tracee_list *tasks,
			     int64_t deadline, struct stop *stop, siginfo_t *signal);

/* The task stays at the stop that has been handed out. */
void waiter_reap(const struct waiter *waiter, pid_t tid);

/* The task is likely to stop soon. */
void waiter_expect(struct waiter *waiter, pid_t tid);

/* Takes a waiting signal other than SIGCHLD. A busy tracer never blocks, so it must ask. */
bool waiter_take_signal(siginfo_t *signal);

/* Also those that have not been heard of yet. */
bool waiter_has_tracees(void);
/* Whether the task is at a stop that has not been handed out. */
bool waiter_has_stop(const struct waiter *waiter, pid_t tid);
/* Whether a stop or an exit of this task is still to be handed out. */
bool waiter_will_report(const struct waiter *waiter, pid_t tid);
