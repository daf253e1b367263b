/* One line on stderr that says how far a long job is, if that is a terminal. */
#pragma once

#include "base/clock.h"
#include "base/util.h"

#define PROGRESS_INTERVAL (100 * MILLISECOND)

/* One that is all zero never draws. */
struct progress {
	int64_t due;
	bool enabled;
	bool shown;
};

/* A job that is soon over draws nothing. */
void progress_init(struct progress *progress);
/* With a `total` of 0, which means unknown, `done` is shown as a size. */
void progress_show(struct progress *progress, const char *what, uint64_t done, uint64_t total);
void progress_clear(struct progress *progress);
