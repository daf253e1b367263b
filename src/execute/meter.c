#include "execute/meter.h"

static enum op op_of(enum action action)
{
	switch (action) {
	case ACT_OPEN:
		return OP_OPEN;
	case ACT_CLOSE:
		return OP_CLOSE;
	case ACT_READ:
		return OP_READ;
	case ACT_WRITE:
		return OP_WRITE;
	case ACT_COPY:
	case ACT_CLONE:
		return OP_COPY;
	case ACT_SEEK:
		return OP_SEEK;
	case ACT_FSYNC:
	case ACT_FDATASYNC:
	case ACT_SYNC_RANGE:
	case ACT_SYNCFS:
		return OP_SYNC;
	case ACT_FLOCK:
	case ACT_LOCK:
		return OP_LOCK;
	case ACT_MAP:
		return OP_MAP;
	case ACT_ADVISE:
	case ACT_READAHEAD:
	case ACT_SET_FLAGS:
		return OP_OTHER;
	default:
		return OP_META;
	}
}

static size_t bucket_of(int64_t duration)
{
	if (duration < 8)
		return duration;

	int shift = 60 - __builtin_clzll(duration);

	return MIN(8 * shift + (duration >> shift), LATENCY_BUCKETS - 1);
}

static int64_t bucket_middle(size_t bucket)
{
	return bucket < 8 ? (int64_t)bucket : ((int64_t)(17 + bucket % 8 * 2) << bucket / 8) / 4;
}

void meter_add(struct meter *meter, const struct replay_step *step, int64_t result,
	       int64_t duration)
{
	struct latency *latency = &meter->latency[op_of(step->action)];

	meter->calls++;
	if (step_is_transfer(step) && result > 0) {
		meter->bytes_read += step->action == ACT_WRITE ? 0 : result;
		meter->bytes_written += step->action == ACT_READ ? 0 : result;
	}
	if (duration < 0)
		return;
	latency->calls++;
	latency->sum += (double)duration;
	latency->max = MAX(latency->max, duration);
	latency->buckets[bucket_of(duration)]++;
}

void meter_merge(struct meter *sum, const struct meter *part)
{
	sum->calls += part->calls;
	sum->bytes_read += part->bytes_read;
	sum->bytes_written += part->bytes_written;
	for (size_t i = 0; i < SKIP_COUNT; i++)
		sum->skipped[i] += part->skipped[i];
	for (size_t op = 0; op < OP_COUNT; op++) {
		struct latency *latency = &sum->latency[op];

		latency->calls += part->latency[op].calls;
		latency->sum += part->latency[op].sum;
		latency->max = MAX(latency->max, part->latency[op].max);
		for (size_t i = 0; i < LATENCY_BUCKETS; i++)
			latency->buckets[i] += part->latency[op].buckets[i];
	}
}

int64_t latency_percentile(const struct latency *latency, unsigned percent)
{
	uint64_t seen = 0;

	for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
		seen += latency->buckets[i];
		if (seen * 100 >= latency->calls * percent)
			return MIN(bucket_middle(i), latency->max);
	}
	return latency->max;
}
