/* -ff: one file of text or JSON lines for each thread, named NAME.TID. */
#pragma once

#include "cli/format.h"

/* Needs only a few fds, however many threads there are. NULL after printing why. */
struct sink *split_sink_open(enum format format, const struct destination *to,
			     const struct options *options);
