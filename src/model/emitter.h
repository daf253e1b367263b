/*
 * The last step of every source but a stored trace: stamps events and hands them to the sink.
 * An event whose stack has no names yet is held back, and so are all that follow it.
 */
#pragma once

#include "event/sink.h"
#include "model/backlog.h"

/* Whom an event is of. Whether the texts are owned is up to the holder. */
struct actor {
	pid_t pid, tid;
	struct text *comm;
	struct text *tag; /* NULL for the run's */
};

struct event_counts {
	uint64_t events, calls, calls_without_stop, gaps;
};

/* Times are on the source's own clock, which reads `start` when the run starts. */
struct emitter {
	struct sink *sink; /* NULL before it is opened, and once it is finished or has failed */
	bool started;	   /* the header is sent; events before it are dropped */
	bool sink_failed;
	bool paused;
	int64_t paused_at;
	int64_t start;
	int64_t latest; /* event_time() of the last event that was sent */
	struct run run;
	struct text *tag; /* owned */
	struct event_counts counts;
	struct backlog backlog;
	/* A source of unnamed stacks sets this. It returns when one more of them has its names. */
	void (*await_names)(struct emitter *emitter);
};

/* `actor` is NULL for an event that belongs to no task. */
struct event emitter_event(const struct emitter *emitter, const struct actor *actor,
			   enum event_type type, int64_t time);
/* The same in place, leaving its stack and its body as they are. */
void emitter_stamp(const struct emitter *emitter, struct event *event, const struct actor *actor,
		   enum event_type type, int64_t time);
/* Sends it, unless there is no sink, or it tells of activity during a pause. */
void emitter_send(struct emitter *emitter, const struct event *event);
void emitter_flush(struct emitter *emitter, enum flush_reason reason);
/* Sends at most `limit` of the held events that are ready. True if more are ready. */
bool emitter_release(struct emitter *emitter, size_t limit);

/* Sends the header, from `run`. */
void emitter_start(struct emitter *emitter);
/* The end of a pause leaves a gap. */
void emitter_set_paused(struct emitter *emitter, bool paused, int64_t time);
/* Finishes the sink. `end` is NULL if the trace is not to be called whole. */
void emitter_finish(struct emitter *emitter, const struct end_event *end, int64_t time);

static inline bool emitter_is_recording(const struct emitter *emitter)
{
	return emitter->sink && emitter->started && !emitter->paused;
}

static inline int64_t emitter_wall_time(const struct emitter *emitter, int64_t time)
{
	return emitter->run.start + (time - emitter->start);
}
