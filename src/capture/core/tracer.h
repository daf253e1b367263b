/* The state of one tracing session. */
#pragma once

#include "capture/core/engine.h"
#include "capture/core/options.h"
#include "capture/core/timer.h"
#include "capture/core/traps.h"
#include "model/pipeline.h"
#include "tracee/mounts.h"
#include "tracee/waiter.h"

/* Things that are said once. */
enum notice_id {
	NOTICE_NOT_DUMPABLE,
	NOTICE_SETUID,
	NOTICE_PTRACE,
	NOTICE_STRICT,
	NOTICE_FOREIGN_ARCH,
};

struct statistics {
	uint64_t stops, call_stops;
	uint64_t children_left_out;
	enum stop_reason why_no_recorder; /* STOP_UNKNOWN if the run has it */
	/* Of the calls that stopped although the recorder is on. */
	uint64_t stop_reasons[STOP_REASON_COUNT];
};

/* What differs between starting a command and attaching. Any function may be NULL. */
struct session {
	/* A signal was sent to the tracer. */
	void (*signalled)(struct session *session, const siginfo_t *signal);
	/* A signal is about to be delivered to a task. */
	void (*delivering)(struct session *session, struct task *task, const siginfo_t *signal);
	/* A task has made an exec, whose event is about to be sent. */
	void (*executed)(struct session *session, struct task *task);
	/* A task has left a group stop. */
	void (*continued)(struct session *session, struct task *task);
	/* A task has ended, and is about to be freed. */
	void (*ended)(struct session *session, struct task *task);
};

/* The state of stops/loop.c. */
struct loop {
	struct waiter waiter;
	struct early_stop *early_stops; /* see stops/lifecycle.c */
	struct timer tick;
	int64_t looked_at; /* for stops */
	bool ticks_slowly;
	bool was_busy;	/* since the last tick */
	bool ending;	/* makes loop_run() return */
	bool finishing; /* it goes on though the sink has failed */
	bool detaching; /* each task is let go at its next stop */
};

struct tracer {
	/* What was asked for. These do not change once tracing has begun. */
	const struct capture_options *options;
	struct session *session;
	struct traps traps;
	bool has_filter;
	struct engine *engine; /* or NULL */
	struct extension *extensions[EXTENSION_COUNT];
	const struct view *stop_view; /* each task gets a copy */

	struct task *tasks;
	struct loop loop;
	struct timers timers;
	int64_t now; /* when the present stop was seen: on the monotonic clock, as all times here */

	struct pipeline pipeline;
	struct mounts mounts;
	bool serves_fuse; /* a tracee may be a FUSE server */

	unsigned notices;
	struct statistics statistics;
};

/* Sets `now`, and returns it. */
int64_t tracer_read_clock(struct tracer *tracer);

/* Whether a tracee may serve the files on `device`, and so cannot while the tracer waits. */
bool tracer_may_hang(void *context, pid_t tid, uint64_t device);

/* Sends it, unless there is no sink, or it tells of activity during a pause. */
static inline void tracer_emit(struct tracer *tracer, const struct event *event)
{
	emitter_send(&tracer->pipeline.emitter, event);
}

/* Events have come without a stop, so the outputs are to be flushed soon. */
static inline void tracer_note_events(struct tracer *tracer)
{
	tracer->loop.was_busy = true;
}

static inline bool tracer_is_recording(const struct tracer *tracer)
{
	return emitter_is_recording(&tracer->pipeline.emitter);
}

static inline int64_t tracer_wall_time(const struct tracer *tracer, int64_t time)
{
	return emitter_wall_time(&tracer->pipeline.emitter, time);
}

static inline bool tracer_first_time(struct tracer *tracer, enum notice_id id)
{
	bool first = !(tracer->notices & 1U << id);

	tracer->notices |= 1U << id;
	return first;
}
