/* The state of one tracing session, and the way from it to the sink. */
#pragma once

#include <sys/utsname.h>

#include "capture/core/task.h"
#include "capture/core/traps.h"
#include "capture/session/capture.h"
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
	uint64_t events, calls, calls_without_stop, gaps;
	uint64_t children_left_out;
	uint64_t stop_reasons[STOP_REASON_COUNT]; /* calls that stopped although the recorder is on
						   */
};

/* What differs between starting a command and attaching. Any function may be NULL. */
struct session {
	/* A signal was sent to the tracer. */
	void (*signalled)(struct session *session, const siginfo_t *signal);
	/* A signal is about to be delivered to a task. */
	void (*delivering)(struct session *session, struct task *task, const siginfo_t *signal);
	/* A task has left a group stop. */
	void (*continued)(struct session *session, struct task *task);
	/* A task has ended, and is about to be freed. */
	void (*ended)(struct session *session, struct task *task);
};

struct tracer {
	const struct capture_options *options;
	struct capture_client *client;
	struct session *session;
	struct traps traps;
	bool has_filter;
	uint64_t free_ip; /* for filter_build() */
	struct extension *extensions[EXTENSION_COUNT];
	enum stop_reason why_no_recorder; /* STOP_UNKNOWN if the run has it */

	struct task *tasks;
	struct early_stop *early_stops; /* see lifecycle.c */
	struct waiter waiter;
	struct timers timers;
	struct timer tick, end_of_duration;
	bool ticks_slowly, had_stops;
	bool ending;	/* makes loop_run() return */
	bool detaching; /* each task is let go at its next stop */

	struct model model;
	struct mounts mounts;
	bool serves_fuse;	       /* a tracee may be a FUSE server */
	struct open_call *unannounced; /* calls in flight without a pending event, oldest first */
	struct open_call *spare_calls;

	struct sink *sink; /* NULL before it is opened and after it is finished */
	bool started;	   /* the header is sent */
	bool failed;	   /* the sink or the tracer has */
	bool cut_short;	   /* the trace is not to be called whole */
	int verdict;
	struct run run;
	struct utsname machine;
	struct text *cwd;
	struct text *tag;
	int64_t start; /* on the monotonic clock, as all times here */
	int64_t now;   /* when the present stop was seen */
	bool paused;
	int64_t paused_at;

	unsigned notices;
	struct statistics statistics;
};

/* Sets up traps and extensions. -1 after printing why; deinit either way. */
int tracer_init(struct tracer *tracer, const struct capture_options *options,
		struct capture_client *client, bool has_filter);
void tracer_deinit(struct tracer *tracer);

/* In the process that traces: opens the sink. -1 after printing why. */
int tracer_open(struct tracer *tracer);
/* Sends the header. Events before it are dropped. */
void tracer_start(struct tracer *tracer, pid_t pid, const char *const *command);
/* Ends the open calls, sends the end, and finishes the sink. Tasks may linger afterwards. */
void tracer_finish(struct tracer *tracer);

/* An event at `time`, with the task's ids, name and tag. `task` may be NULL. */
struct event tracer_event(const struct tracer *tracer, const struct task *task,
			  enum event_type type, int64_t time);
/* Sends it, unless there is no sink, or it tells of activity during a pause. */
void tracer_emit(struct tracer *tracer, const struct event *event);
void tracer_emit_gap(struct tracer *tracer, const struct task *task, struct gap_event gap);
void tracer_flush(struct tracer *tracer, enum flush_reason reason);

/* Whether a tracee may serve the files on `device`, and so cannot while the tracer waits. */
bool tracer_may_hang(void *context, pid_t tid, uint64_t device);

/* Acts on SIGUSR1 and SIGUSR2; false for any other signal. */
bool tracer_control(struct tracer *tracer, int signal);

static inline bool signal_ends_trace(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

static inline bool tracer_is_recording(const struct tracer *tracer)
{
	return tracer->sink && tracer->started && !tracer->paused;
}

static inline int64_t tracer_wall_time(const struct tracer *tracer, int64_t time)
{
	return tracer->run.start + (time - tracer->start);
}

static inline bool tracer_first_time(struct tracer *tracer, enum notice_id id)
{
	bool first = !(tracer->notices & 1U << id);

	tracer->notices |= 1U << id;
	return first;
}
