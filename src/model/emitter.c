#include "model/emitter.h"

struct event emitter_event(const struct emitter *emitter, const struct actor *actor,
			   enum event_type type, int64_t time)
{
	return (struct event){
		.type = type,
		.run = &emitter->run,
		.ts = time - emitter->start,
		.pid = actor ? actor->pid : 0,
		.tid = actor ? actor->tid : 0,
		.cpu = NONE,
		.comm = actor ? actor->comm : NULL,
		.tag = !actor ? NULL : actor->tag ? actor->tag : emitter->tag,
	};
}

static void check_sink(struct emitter *emitter, int result)
{
	if (result == 0)
		return;
	emitter->sink_failed = true;
	emitter->sink->finish(emitter->sink);
	emitter->sink = NULL;
}

void emitter_send(struct emitter *emitter, const struct event *event)
{
	bool is_activity =
		event_is_call(event) || event->type == EVENT_SIGNAL || event->type == EVENT_PROBE;
	struct event_counts *counts = &emitter->counts;

	if (!emitter->sink || !emitter->started || (emitter->paused && is_activity))
		return;
	counts->events++;
	counts->calls += event->type == EVENT_CALL;
	counts->calls_without_stop += event->type == EVENT_CALL && event->call.flags & CALL_NO_STOP;
	counts->gaps += event->type == EVENT_GAP;
	check_sink(emitter, emitter->sink->write(emitter->sink, event));
}

void emitter_flush(struct emitter *emitter, enum flush_reason reason)
{
	if (emitter->sink && emitter->started)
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
	if (emitter->sink && emitter->sink->finish(emitter->sink) < 0)
		emitter->sink_failed = true;
	emitter->sink = NULL;
}
