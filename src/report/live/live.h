/*
 * The full-screen view of report --live. It takes three kinds of process, so that neither a
 * frozen terminal nor a large analysis holds the program:
 *
 *   the host      has the events: the tracer, or the reader of a trace.
 *   the viewer    owns the terminal. It asks the host for a snapshot each second (viewer.h).
 *   a snapshot    is a fork of the host. It concludes its copy of the analysis, and lays out
 *                 screens of it until the viewer has a newer one (snapshot.h).
 */
#pragma once

#include "analyze/analysis.h"
#include "report/live/state.h"

/*
 * Starts the viewer on the controlling terminal, so it comes before setsid(). `next` must feed
 * `analysis`, and is finished once the terminal is restored. NULL after printing why; the caller
 * then still owns `next`.
 */
struct sink *live_sink_open(const struct live_settings *settings, struct analysis *analysis,
			    struct sink *next);
/* Takes the view off the terminal before it returns, or lets it come back. */
void live_sink_lend_terminal(struct sink *sink, bool lent);
