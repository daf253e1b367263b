#include "analyze/timeline.h"

#include "base/clock.h"

enum { MAX_SLICES = 1024 };
/* Of a slice in a trace without rounds. */
#define USUAL_WIDTH (25 * MILLISECOND)

struct time_slice {
	int64_t start;
	int64_t watched; /* how much of it rounds have covered */
	int64_t loads[LOAD_COUNT];
	struct leaders peers;
};

static int64_t scale(int64_t value, int64_t part, int64_t whole)
{
	return part == whole ? value : (int64_t)((__int128)value * part / whole);
}

static void merge_pairs(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->count / 2; i++) {
		struct time_slice merged = timeline->slices[2 * i];
		const struct time_slice *second = &timeline->slices[2 * i + 1];

		add_saturating(&merged.watched, second->watched);
		for (size_t load = 0; load < LOAD_COUNT; load++)
			add_saturating(&merged.loads[load], second->loads[load]);
		for (size_t j = 0; j < LEADER_COUNT; j++)
			leaders_add(&merged.peers, second->peers.items[j].who,
				    second->peers.items[j].time);
		timeline->slices[i] = merged;
	}
	timeline->count /= 2;
	timeline->least_width =
		(timeline->slices[timeline->count - 1].start - timeline->slices[1].start) /
		MAX_SLICES;
}

/* Starts a new slice at `time`, unless the last would be too narrow. */
static void cut(struct timeline *timeline, int64_t time, int64_t width)
{
	if (timeline->count &&
	    time - timeline->slices[timeline->count - 1].start <= MAX(width, timeline->least_width))
		return;
	if (timeline->count == MAX_SLICES)
		merge_pairs(timeline);
	GROW(timeline->slices, timeline->capacity, timeline->count + 1);
	timeline->slices[timeline->count++] = (struct time_slice){.start = time};
}

static int64_t end_of(const struct timeline *timeline, size_t index)
{
	return index + 1 < timeline->count ? timeline->slices[index + 1].start : INT64_MAX;
}

static int64_t overlap(const struct timeline *timeline, size_t index, struct stretch stretch)
{
	return MAX(MIN(end_of(timeline, index), stretch.end) -
			   MAX(timeline->slices[index].start, stretch.start),
		   0);
}

void timeline_add(struct timeline *timeline, struct stretch stretch, enum load load, int64_t time,
		  void *peer)
{
	if (time <= 0)
		return;
	stretch.start = MAX(stretch.start, 0);
	stretch.end = MAX(stretch.end, stretch.start + 1);
	if (!timeline->count)
		cut(timeline, 0, 0);
	for (size_t i = timeline->count; i-- && end_of(timeline, i) > stretch.start;) {
		struct time_slice *slice = &timeline->slices[i];
		int64_t share =
			scale(time, overlap(timeline, i, stretch), stretch.end - stretch.start);

		add_saturating(&slice->loads[load], share);
		if (peer && share)
			leaders_add(&slice->peers, peer, share);
	}
	if (!timeline->has_rounds)
		cut(timeline, stretch.end, USUAL_WIDTH);
}

void timeline_add_round(struct timeline *timeline, struct stretch stretch)
{
	timeline->has_rounds = true;
	if (!timeline->count)
		cut(timeline, 0, 0);
	for (size_t i = timeline->count; i-- && end_of(timeline, i) > stretch.start;)
		add_saturating(&timeline->slices[i].watched, overlap(timeline, i, stretch));
	cut(timeline, stretch.end, MILLISECOND);
}

void timeline_copy(struct timeline *to, const struct timeline *from)
{
	*to = *from;
	to->capacity = from->count + 1;
	to->slices = xcalloc(to->capacity, sizeof(*to->slices));
	if (from->count)
		memcpy(to->slices, from->slices, from->count * sizeof(*to->slices));
}

/* Gives up to `room` to the loads from `first` to `last`, in proportion. Returns what is left. */
static int64_t share_room(const struct time_slice *slice, enum load first, enum load last,
			  int64_t room, int64_t shares[LOAD_COUNT])
{
	int64_t sum = 0, left = room;

	for (enum load load = first; load <= last; load++)
		add_saturating(&sum, slice->loads[load]);
	for (enum load load = first; sum && load <= last; load++) {
		shares[load] = MIN(scale(slice->loads[load], MIN(room, sum), sum), left);
		left -= shares[load];
	}
	return left;
}

static void credit_peers(const struct time_slice *slice, int64_t time,
			 void (*credit)(void *peer, int64_t time))
{
	int64_t sum = 0;

	for (size_t i = 0; i < LEADER_COUNT; i++)
		add_saturating(&sum, slice->peers.items[i].time);
	for (size_t i = 0; i < LEADER_COUNT; i++)
		if (slice->peers.items[i].time)
			credit(slice->peers.items[i].who,
			       scale(time, slice->peers.items[i].time, sum));
}

void timeline_share(const struct timeline *timeline, struct stretch window, bool complete,
		    int64_t parts[PART_COUNT], void (*credit)(void *peer, int64_t time))
{
	static const enum account_part part_of[LOAD_COUNT] = {
		[LOAD_CPU] = PART_CPU,	       [LOAD_FILE] = PART_FILE, [LOAD_TRANSFER] = PART_PEER,
		[LOAD_TRACING] = PART_TRACING, [LOAD_PEER] = PART_PEER, [LOAD_LOCK] = PART_LOCK,
	};
	int64_t unknown = window.end - window.start;

	memset(parts, 0, PART_COUNT * sizeof(*parts));
	for (size_t i = 0; i < timeline->count; i++) {
		const struct time_slice *slice = &timeline->slices[i];
		int64_t width = overlap(timeline, i, window), shares[LOAD_COUNT] = {0};
		int64_t left = share_room(slice, LOAD_CPU, LOAD_TRACING, width, shares);

		left = share_room(slice, LOAD_PEER, LOAD_LOCK, left, shares);

		int64_t idle = complete ? MAX(left - MAX(width - slice->watched, 0), 0) : 0;

		for (size_t load = 0; load < LOAD_COUNT; load++)
			parts[part_of[load]] += shares[load];
		parts[PART_IDLE] += idle;
		unknown -= width - left + idle;
		credit_peers(slice, shares[LOAD_PEER] + shares[LOAD_TRANSFER], credit);
	}
	parts[PART_UNKNOWN] = unknown;
}

void timeline_deinit(struct timeline *timeline)
{
	free(timeline->slices);
}
