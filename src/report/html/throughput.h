/* Calls, bytes and time in equal slices, which widen as the run goes on. Zero-initialise. */
#pragma once

#include "analyze/access.h"

enum series {
	SERIES_FILE_READ,
	SERIES_FILE_WRITTEN,
	SERIES_STREAM_READ, /* pipes, sockets and terminals */
	SERIES_STREAM_WRITTEN,
	SERIES_SUCCEEDED,
	SERIES_FAILED,
	SERIES_TIME, /* the time in calls: one series for each enum activity */
	SERIES_COUNT = SERIES_TIME + ACTIVITY_COUNT,
};

enum { THROUGHPUT_SLICES = 200 };

struct throughput {
	unsigned shift; /* a slice lasts 1 << shift nanoseconds */
	size_t count;
	double slices[THROUGHPUT_SLICES][SERIES_COUNT];
};

/* Makes the slices reach as far as `time`. */
void throughput_reach(struct throughput *throughput, int64_t time);
void throughput_add(struct throughput *throughput, const struct access *access);
void throughput_put(const struct throughput *throughput, struct buffer *out);
