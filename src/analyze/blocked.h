/* The threads that were blocked at one moment, and the circles among them. */
#pragma once

#include "event/event.h"
#include "event/hang_facts.h"

/* Someone whom a thread waits for. */
struct wait_holder {
	pid_t pid;
	pid_t tid; /* 0 for the whole process */
	struct text *comm;
	char state; /* as ps shows it */
};

/* Any text, and the stack, may be NULL. */
struct stuck_thread {
	pid_t pid, tid;
	struct text *comm, *call, *path, *endpoint;
	struct text *channel; /* in the kernel, of a thread in state D */
	struct stack *stack;
	int64_t dur; /* at least */
	int64_t process_threads, polled;
	char state;
	enum awaited awaits;
	struct wait_holder *holders;
	size_t holder_count;
	int64_t unnamed_holders;
	bool timed, untraced;
	bool deadlocked; /* it is part of a circle */
};

/* Zero-initialise. */
struct blocked_survey {
	struct stuck_thread *threads;
	size_t count, capacity;
	int64_t ts;
	bool at_signal;
};

/* Takes a FACT_BLOCKED or a FACT_OTHER_SIDE. */
void blocked_add(struct blocked_survey *survey, const struct event *event);
void blocked_mark_deadlocks(struct blocked_survey *survey);
/* Leaves it empty. */
void blocked_clear(struct blocked_survey *survey);

/* 0 for threads that one paragraph can describe; else the order in which to show them. */
int stuck_compare(const struct stuck_thread *a, const struct stuck_thread *b);

/* Of a thread that has holders. Its own process is one where it has inherited the fd. */
static inline const struct wait_holder *first_other_holder(const struct stuck_thread *thread)
{
	return &thread->holders[thread->holder_count > 1 && thread->holders[0].pid == thread->pid];
}
