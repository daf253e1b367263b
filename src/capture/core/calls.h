/* A task's calls in flight, from stops and from records: the one that runs, and those it
 * interrupted. */
#pragma once

#include "capture/core/task.h"

static inline struct task *call_task(const struct open_call *call)
{
	return call->owner;
}

/* Fetches the arguments and finds their files. NULL for a call that needs no attention. */
struct open_call *task_prepare_call(struct task *task, struct model_context *context,
				    const struct raw_call *raw);
/* The call starts to run. It becomes the task's call in flight. */
void task_begin_call(struct open_call *call, struct model_context *context, int64_t time);
/* That call has returned `result`. The task must not have run on yet; call_emit() comes next. */
void task_end_call(struct open_call *call, struct model_context *context, int64_t result,
		   int64_t time);
/* It has not run, and after a signal handler it may never. No event is sent, unless one has told of
 * it. */
void task_retract_call(struct task *task);

/* A signal handler runs in the middle of the task's call, which may restart afterwards. */
void call_suspend(struct task *task);
/* If `raw` restarts a suspended call, makes that the one in flight again. */
bool call_take_up(struct task *task, const struct raw_call *raw);

/* These report the call in flight, or each call of the task, as never having returned. */
void call_abandon(struct task *task);
void calls_abandon(struct task *task);

/*
 * The tracer has not looked for stops since then. A call's end is timed when its stop is seen, so
 * that time is left out of those that have returned meanwhile: when within it is not known.
 */
void calls_discount_delay(struct tracer *tracer, int64_t since);
