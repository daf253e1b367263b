/*
 * Stands between the emitter and the outputs, so that the end of a trace and the closing of its
 * outputs are two steps. The second can wait without limit: for a terminal, for a reader, or for
 * the command of -o '|command' to end. So it must not be on a thread that has stops to serve.
 */
#pragma once

#include "event/sink.h"
#include "model/backlog.h"

struct closing {
	struct sink sink; /* for the emitter. Its finish() leaves the outputs open */
	struct sink *outputs;
	bool holds_events; /* set it to keep the last events for closing_finish() */
	struct backlog held;
};

/* Takes over `outputs`, and returns the sink in front of them. */
struct sink *closing_init(struct closing *closing, struct sink *outputs);
/* When the emitter has finished: writes what is held, and finishes the outputs. */
int closing_finish(struct closing *closing);
