#include "analyze/histogram.h"

#include <string.h>

/* Buckets are added this many at a time, so those at either end may be empty. */
enum { WIDENING = ARENA_UNIT / sizeof(uint32_t) };

uint64_t histogram_floor(unsigned bucket)
{
	if (bucket < 8)
		return bucket;
	if (bucket > histogram_bucket(UINT64_MAX))
		return UINT64_MAX;
	return (uint64_t)(4 + bucket % 4) << (bucket / 4 - 1);
}

static void free_counts(struct histogram *histogram)
{
	if (histogram->arena)
		arena_return(histogram->arena, histogram->counts,
			     histogram->length * sizeof(uint32_t));
	else
		free(histogram->counts);
}

void histogram_widen(struct histogram *histogram, unsigned bucket)
{
	unsigned step = bucket - bucket % WIDENING;
	unsigned old_first = histogram->length ? histogram->first : step;
	unsigned first = MIN(step, old_first);
	unsigned end = MAX(step + WIDENING, old_first + histogram->length);
	uint32_t *counts = histogram->arena
				   ? arena_alloc(histogram->arena, (end - first) * sizeof(*counts))
				   : xcalloc(end - first, sizeof(*counts));

	if (histogram->length)
		memcpy(counts + (old_first - first), histogram->counts,
		       histogram->length * sizeof(*counts));
	free_counts(histogram);
	histogram->counts = counts;
	histogram->first = (uint16_t)first;
	histogram->length = (uint16_t)(end - first);
}

void histogram_halve(struct histogram *histogram)
{
	histogram->total = 0;
	for (unsigned i = 0; i < histogram->length; i++) {
		histogram->counts[i] -= histogram->counts[i] / 2;
		histogram->total += histogram->counts[i];
	}
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (from->total)
		histogram_cover(into, from->min, from->max);
	for (unsigned i = 0; i < from->length; i++)
		histogram_count(into, from->first + i, from->counts[i]);
}

void histogram_deinit(struct histogram *histogram)
{
	free_counts(histogram);
	*histogram = (struct histogram){0};
}

/* Finds the bucket that holds a percentile. The histogram is not empty. */
static unsigned percentile_bucket(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = MAX((histogram->total * percent + 99) / 100, 1);
	unsigned i = 0;

	for (uint64_t seen = histogram->counts[0]; seen < rank && i + 1 < histogram->length;)
		seen += histogram->counts[++i];
	return histogram->first + i;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	if (!histogram->total)
		return 0;

	unsigned bucket = percentile_bucket(histogram, percent);
	uint64_t low = histogram_floor(bucket);

	if (bucket == histogram_bucket(histogram->max) &&
	    histogram->counts[bucket - histogram->first] == 1)
		return histogram->max;
	return MIN(MAX(low + (histogram_floor(bucket + 1) - low) / 2, histogram->min),
		   histogram->max);
}

uint64_t histogram_typical_size(const struct histogram *histogram)
{
	if (!histogram->total)
		return 0;
	return MAX(histogram_floor(percentile_bucket(histogram, 50)), histogram->min);
}
