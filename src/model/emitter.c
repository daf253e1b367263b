#include "model/emitter.h"

enum {
	/* Past this, the source waits for names, as it waits for an output that is not read. */
	MAX_BACKLOG_COST = 64 << 20,
	/* More than one, so that a backlog shrinks however fast new events come. */
	RELEASED_PER_EVENT = 4,
};

void emitter_stamp(const struct emitter *emitter, struct event *event, const struct actor *actor,
		   enum event_type type, int64_t time)
{
	event->type = type;
	event->run = &emitter->run;
	event->ts = time - emitter->start;
	event->pid = actor ? actor->pid : 0;
	event->tid = actor ? actor->tid : 0;
	event->cpu = NONE;
	event->comm = actor ? actor->comm : NULL;
	event->tag = !actor ? NULL : actor->tag ? actor->tag : emitter->tag;
}

struct event emitter_event(const struct emitter *emitter, const struct actor *actor,
			   enum event_type type, int64_t time)
{
	struct event event = {0};

	emitter_stamp(emitter, &event, actor, type, time);
	return event;
}

static void check_sink(struct emitter *emitter, int result)
{
	if (result == 0)
		return;
	emitter->sink_failed = true;
	emitter->sink->finish(emitter->sink);
	emitter->sink = NULL;
}

static bool is_named(const struct event *event)
{
	return !event->stack || !event->stack->unnamed;
}

bool emitter_release(struct emitter *emitter, size_t limit)
{
	for (const struct held_event *held; (held = emitter->backlog.first);) {
		if (emitter->sink && !is_named(&held->event))
			return false;
		if (!limit--)
			return true;
		if (emitter->sink)
			check_sink(emitter, emitter->sink->write(emitter->sink, &held->event));
		if (emitter->sink && held->then_rotate)
			check_sink(emitter, sink_flush(emitter->sink, FLUSH_ROTATE));
		backlog_drop_first(&emitter->backlog);
	}
	return false;
}

static void shrink_backlog(struct emitter *emitter, size_t cost)
{
	while (emitter->backlog.cost > cost) {
		if (emitter->sink && !is_named(&emitter->backlog.first->event))
			emitter->await_names(emitter);
		emitter_release(emitter, 1);
	}
}

void emitter_send(struct emitter *emitter, const struct event *event)
{
	bool is_activity =
		event_is_call(event) || event->type == EVENT_SIGNAL || event->type == EVENT_PROBE;
	struct event_counts *counts = &emitter->counts;

	if (!emitter->sink || !emitter->started || (emitter->paused && is_activity))
		return;
	emitter->latest = event_time(event);
	counts->events++;
	counts->calls += event->type == EVENT_CALL;
	counts->calls_without_stop += event->type == EVENT_CALL && event->call.flags & CALL_NO_STOP;
	counts->gaps += event->type == EVENT_GAP;
	if (!emitter->backlog.first && is_named(event)) {
		check_sink(emitter, emitter->sink->write(emitter->sink, event));
		return;
	}
	backlog_add(&emitter->backlog, event);
	emitter_release(emitter, RELEASED_PER_EVENT);
	shrink_backlog(emitter, MAX_BACKLOG_COST);
}

void emitter_flush(struct emitter *emitter, enum flush_reason reason)
{
	if (reason == FLUSH_ROTATE && emitter->backlog.first)
		emitter->backlog.last->then_rotate = true;
	else if (emitter->sink && emitter->started)
		check_sink(emitter, sink_flush(emitter->sink, reason));
}

void emitter_start(struct emitter *emitter)
{
	struct event header = emitter_event(emitter, NULL, EVENT_HEADER, emitter->start);

	emitter->started = true;
	emitter_send(emitter, &header);
}

void emitter_set_paused(struct emitter *emitter, bool paused, int64_t time)
{
	struct event event = emitter_event(emitter, NULL, EVENT_GAP, time);

	if (paused == emitter->paused)
		return;
	emitter->paused = paused;
	event.gap = (struct gap_event){GAP_PAUSED, "recording was paused", NONE,
				       time - emitter->paused_at};
	emitter->paused_at = time;
	if (!paused)
		emitter_send(emitter, &event);
}

void emitter_finish(struct emitter *emitter, const struct end_event *end, int64_t time)
{
	struct event event = emitter_event(emitter, NULL, EVENT_END, time);

	emitter_set_paused(emitter, false, time);
	if (end) {
		event.end = *end;
		emitter_send(emitter, &event);
	}
	shrink_backlog(emitter, 0);
	if (emitter->sink && emitter->sink->finish(emitter->sink) < 0)
		emitter->sink_failed = true;
	emitter->sink = NULL;
}
