/* Finds the threads that are blocked now, and sends the facts about them. */
#pragma once

#include "capture/core/task.h"
#include "tracee/sleep.h"

/* A task's slot: the sleep that it was last seen in. For calls that make no stop. */
struct seen_sleep {
	struct thread_sleep sleep;
	int64_t since; /* 0 if it was awake */
};

/* `signal` is one that has just woken the threads to end them, or 0. False if none is blocked. */
bool blocked_survey(struct tracer *tracer, int signal);
