/* report --live: whether there is a terminal for the view, and its place among the sinks. */
#pragma once

#include "cli/options.h"

/* Without a terminal, turns --live into --interval 1s. -1 after printing why it is refused. */
int live_view_prepare(struct options *options);

/* Puts the view, if it is wanted, before `next`, which feeds `analysis`. NULL after printing why,
 * with `next` finished. */
struct sink *live_view_wire(const struct options *options, struct analysis *analysis,
			    struct sink *next);
