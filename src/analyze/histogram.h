/* Counts of values in four buckets for each power of two. Zero-initialise it. */
#pragma once

#include "base/util.h"

/* Only the span of buckets that was hit is stored, since there is a histogram for each file. */
struct histogram {
	uint64_t *counts; /* counts[i] is bucket `first + i` */
	uint64_t total, min, max;
	uint16_t first, length;
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_deinit(struct histogram *histogram);

/* The least value of a bucket. It ends where the next begins. */
uint64_t histogram_floor(unsigned bucket);
/* Within an eighth of the true value, and between `min` and `max`; 0 when empty. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
/* The median, rounded down to its bucket, so that a power of two comes out exact. */
uint64_t histogram_typical_size(const struct histogram *histogram);
