/* Makes and sends the events of the account. */
#pragma once

#include "capture/core/task.h"

/* An event of the present moment. `task` is NULL for one that belongs to no task. */
static inline struct event account_fact(const struct tracer *tracer, const struct task *task,
					enum account_kind kind)
{
	struct event event = tracer_event(tracer, task, EVENT_ACCOUNT, tracer->now);

	event.comm = event.tag = NULL;
	event.account = (struct account_event){.kind = kind, .path = "", .endpoint = ""};
	return event;
}

/* --stats counts the events that outputs show, so these are left out of its count. */
static inline void account_send(struct tracer *tracer, const struct event *event)
{
	if (!tracer_is_recording(tracer))
		return;
	tracer_emit(tracer, event);
	tracer->pipeline.emitter.counts.events--;
}
