#include "capture/session/closing.h"

static int write_or_hold(struct sink *sink, const struct event *event)
{
	struct closing *closing = container_of(sink, struct closing, sink);

	if (!closing->holds_events)
		return closing->outputs->write(closing->outputs, event);
	backlog_add(&closing->held, event);
	return 0;
}

static int flush_or_hold(struct sink *sink, enum flush_reason reason)
{
	struct closing *closing = container_of(sink, struct closing, sink);

	if (!closing->holds_events)
		return sink_flush(closing->outputs, reason);
	if (reason == FLUSH_ROTATE && closing->held.first)
		closing->held.last->then_rotate = true;
	return 0;
}

static int leave_open(struct sink *sink UNUSED)
{
	return 0;
}

struct sink *closing_init(struct closing *closing, struct sink *outputs)
{
	*closing = (struct closing){{write_or_hold, flush_or_hold, leave_open}, .outputs = outputs};
	return &closing->sink;
}

int closing_finish(struct closing *closing)
{
	struct sink *outputs = TAKE(closing->outputs);
	bool failed = false;

	for (const struct held_event *held; (held = closing->held.first);) {
		failed = failed || outputs->write(outputs, &held->event) < 0 ||
			 (held->then_rotate && sink_flush(outputs, FLUSH_ROTATE) < 0);
		backlog_drop_first(&closing->held);
	}
	return outputs->finish(outputs) < 0 || failed ? -1 : 0;
}
