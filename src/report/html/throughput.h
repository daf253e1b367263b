/* Calls and bytes in equal slices of time, which widen as the run goes on. Zero-initialise. */
#pragma once

#include "base/buffer.h"
#include "event/event.h"

enum series {
	SERIES_FILE_READ,
	SERIES_FILE_WRITTEN,
	SERIES_STREAM_READ, /* pipes, sockets and terminals */
	SERIES_STREAM_WRITTEN,
	SERIES_SUCCEEDED,
	SERIES_FAILED,
	SERIES_COUNT,
};

enum { THROUGHPUT_SLICES = 200 };

struct throughput {
	unsigned shift; /* a slice lasts 1 << shift nanoseconds */
	size_t count;
	double slices[THROUGHPUT_SLICES][SERIES_COUNT];
};

void throughput_add(struct throughput *throughput, const struct event *event);
void throughput_put(const struct throughput *throughput, struct buffer *out);
