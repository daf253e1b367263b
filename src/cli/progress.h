/* A bar on a terminal's stderr while a long trace is read. */
#pragma once

#include "cli/wiring.h"

/* Zero-initialise it. */
struct progress {
	int64_t next; /* when to draw it again */
	bool drawn;
};

/* Makes the readers that are opened with these options draw it. */
void progress_attach(struct progress *progress, struct read_options *options);

/* As wire_read(), but takes the bar away before the sink is finished and prints. */
int progress_read(struct progress *progress, const struct options *options,
		  struct trace_reader *reader, struct sink *sink);
