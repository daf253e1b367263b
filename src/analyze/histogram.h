/* Counts of values in four buckets for each power of two. Zero-initialise it. */
#pragma once

#include "analyze/arena.h"

/* Only the span of buckets that was hit is stored, since there is a histogram for each file. */
struct histogram {
	uint32_t *counts;    /* counts[i] is bucket `first + i` */
	struct arena *arena; /* where `counts` comes from; NULL for the heap */
	uint64_t total, min, max;
	uint16_t first, length;
};

/* Values below 8 have a bucket each; above, the top three bits choose it. */
static inline unsigned histogram_bucket(uint64_t value)
{
	unsigned shift = 61 - (unsigned)__builtin_clzll(value | 4);

	return 4 * shift + (unsigned)(value >> shift);
}

/* Makes room for a bucket. */
void histogram_widen(struct histogram *histogram, unsigned bucket);

/* Keeps the shape when a bucket is full. */
void histogram_halve(struct histogram *histogram);

static inline void histogram_count(struct histogram *histogram, unsigned bucket, uint64_t count)
{
	if (bucket - histogram->first >= histogram->length)
		histogram_widen(histogram, bucket);

	uint32_t *place = &histogram->counts[bucket - histogram->first];

	while (count > UINT32_MAX - *place) {
		histogram_halve(histogram);
		count /= 2;
	}
	*place += (uint32_t)count;
	histogram->total += count;
}

static inline void histogram_cover(struct histogram *histogram, uint64_t min, uint64_t max)
{
	histogram->min = histogram->total ? MIN(histogram->min, min) : min;
	histogram->max = MAX(histogram->max, max);
}

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
	histogram_cover(histogram, value, value);
	histogram_count(histogram, histogram_bucket(value), 1);
}

void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_deinit(struct histogram *histogram);

/* The least value of a bucket. It ends where the next begins. */
uint64_t histogram_floor(unsigned bucket);
/* Within an eighth of the true value, and between `min` and `max`; 0 when empty. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
/* The median, rounded down to its bucket, so that a power of two comes out exact. */
uint64_t histogram_typical_size(const struct histogram *histogram);
