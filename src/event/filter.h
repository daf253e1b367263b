/* The sink that applies the user's choice of events, the same way live and on replay. */
#pragma once

#include "event/call_set.h"
#include "event/id_set.h"
#include "event/path_filter.h"
#include "event/sink.h"

enum outcome {
	OUTCOME_SUCCESSFUL = 1 << 0,
	OUTCOME_FAILED = 1 << 1,
	OUTCOME_UNFINISHED = 1 << 2,
	OUTCOME_ANY = (1 << 3) - 1,
};

enum moment_kind {
	MOMENT_UNSET,
	MOMENT_ELAPSED,	    /* since the earliest run's start */
	MOMENT_UTC,	    /* since the epoch */
	MOMENT_LOCAL,	    /* the same, read off the recording machine's clock */
	MOMENT_TIME_OF_DAY, /* since midnight on that clock */
	MOMENT_FROM_END,    /* of the stored traces; not positive */
};

struct moment {
	enum moment_kind kind;
	int64_t time;
};

/* Zero lets everything through. The pointers are borrowed. */
struct filter_options {
	const struct call_set *calls;
	struct path_filter *paths;
	unsigned hidden_outcomes; /* enum outcome */
	uint64_t hidden_signals;  /* bit N - 1 for signal N */
	int64_t slower_than;
	struct moment since, until;
	/* For MOMENT_FROM_END: gives the last event's wall-clock time. -1 after printing why. */
	int (*find_end)(const void *context, int64_t *end);
	const void *end_context;
	struct id_set pids, fds;
};

/* How the reason of a gap starts that stands for a window of time which the trace lacks. */
#define WINDOW_NOT_HELD "the trace does not hold "

/* Whether the options can leave out a call of the default set. */
bool filter_drops_io(const struct filter_options *options);

/* Owns `next`, and may be `next` itself. Header, gap, name and end events always pass. */
struct sink *filter_sink_new(const struct filter_options *options, struct sink *next) NEVER_NULL;

/* Keeps EVENT_ACCOUNT from `next`, which it owns. NULL if `next` is. */
struct sink *without_account(struct sink *next);
