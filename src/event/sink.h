/* Where events go. A sink borrows each event for the length of the call. */
#pragma once

#include "event/event.h"

enum flush_reason {
	/* Comes within about 50 ms of an event, and at least twice a second in a live run. */
	FLUSH_TICK,
	/* The user asked for a new part now. */
	FLUSH_ROTATE,
};

/*
 * Each function returns 0, or -1 after printing why. After a failure only
 * finish() is called. A sink that is finished without ever having had an event
 * leaves its destination as it found it.
 */
struct sink {
	int (*write)(struct sink *sink, const struct event *event);
	int (*flush)(struct sink *sink, enum flush_reason reason); /* may be NULL */
	int (*finish)(struct sink *sink); /* completes the output and frees the sink */
};

static inline int sink_flush(struct sink *sink, enum flush_reason reason)
{
	return sink->flush ? sink->flush(sink, reason) : 0;
}

/* Where a sink writes: the arguments of output_open(). */
struct destination {
	const char *name; /* a path, "-", "|command", or NULL for stderr */
	bool append;
};
