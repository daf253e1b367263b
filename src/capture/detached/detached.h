/*
 * --fast -p: the recorder goes into a running process, and then the tracer detaches from it.
 *
 * No filter may be installed, so every site that can make a wanted call is patched. A thread that
 * needs the tracer asks through shared memory and waits for a bounded time. ptrace serves only
 * for what nothing else can do, and for a process whose calls cannot all be seen this way.
 */
#pragma once

#include "capture/core/task.h"

/*
 * Wraps the recorder, which is the tracer's engine. All else here needs this first. `on_lost`
 * hears of a process that has run on unseen, whose detached tasks have been forgotten.
 *
 * For a tracer without the recorder, it only removes what a killed iotrace has left.
 */
void detached_start(struct tracer *tracer, void (*on_lost)(struct session *session, pid_t pid));

/* Starts to take the recorder out of all processes. The loop has to run until that is done. */
void detached_leave(struct tracer *tracer);
bool detached_is_leaving(const struct tracer *tracer);
