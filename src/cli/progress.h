/* A bar on a terminal's stderr while a long trace is read. */
#pragma once

#include "base/progress.h"
#include "cli/wiring.h"

/* Makes the readers that are opened with these options draw it. */
void progress_attach(struct progress *progress, struct read_options *options);

/* As wire_read(), but takes the bar away before the sink is finished and prints. */
int progress_read(struct progress *progress, const struct options *options,
		  struct trace_reader *reader, struct sink *sink);
