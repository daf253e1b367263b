/* Tells the user of replay when the options ask for more than the trace holds. */
#pragma once

#include "cli/options.h"

/* Passes every event on to `next`, which it owns. It must stand before any filter. */
struct sink *unrecorded_sink_new(const struct options *options, struct sink *next) NEVER_NULL;
