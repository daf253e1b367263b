#pragma once

#include "capture/core/task.h"

/* False, with errno set, if the kernel refuses. */
bool seize(const struct tracer *tracer, pid_t tid);

/*
 * The same, failing with EDEADLK if it blocks. A seize waits for an exec in that process,
 * which waits for the tracer to reap the threads that it has seized already. After that
 * failure it is not known whether the task is seized.
 */
bool seize_without_blocking(const struct tracer *tracer, pid_t tid);

/* Says why a seize has just failed, and what to do. Returns -1. */
int seize_explain(const struct tracer *tracer, pid_t tid);
