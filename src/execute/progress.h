/* One line on stderr that says how far a run is, if that is a terminal. */
#pragma once

#include "base/clock.h"
#include "base/util.h"

#define PROGRESS_INTERVAL (200 * MILLISECOND)

struct progress {
	int64_t due;
	bool enabled;
	bool shown;
};

void progress_init(struct progress *progress);
void progress_show(struct progress *progress, const char *what, uint64_t done, uint64_t total);
void progress_clear(struct progress *progress);
