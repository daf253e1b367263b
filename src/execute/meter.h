/* Counts, bytes and latencies of a set of steps. Zero-initialise. */
#pragma once

#include "execute/step.h"

/* Eight to each power of two. */
enum { LATENCY_BUCKETS = 8 * 40 };

struct latency {
	uint64_t calls; /* those whose duration is known */
	double sum;
	int64_t max;
	uint32_t buckets[LATENCY_BUCKETS];
};

struct meter {
	uint64_t calls;
	uint64_t bytes_read, bytes_written;
	uint64_t skipped[SKIP_COUNT];
	int64_t time; /* from the first call's start to the last one's end */
	struct latency latency[OP_COUNT];
};

/* `duration` may be negative for unknown. */
void meter_add(struct meter *meter, const struct replay_step *step, int64_t result,
	       int64_t duration);
void meter_merge(struct meter *sum, const struct meter *part);

/* Within 7% of the true value. */
int64_t latency_percentile(const struct latency *latency, unsigned percent);
