/*
 * Shares the wall time among the parts of the account. The run is cut into slices, where possible
 * at the moments when CPU times were read. Each slice sums up what all threads did in it.
 */
#pragma once

#include "analyze/leaders.h"

/* What a thread or a request does. The first four are work, and the others waits. */
enum load {
	LOAD_CPU,
	LOAD_FILE,
	LOAD_TRANSFER, /* a call on a pipe or socket that did not have to wait */
	LOAD_TRACING,
	LOAD_PEER,
	LOAD_LOCK,
	LOAD_COUNT,
};

struct stretch {
	int64_t start, end;
};

/* Zero-initialise. */
struct timeline {
	struct time_slice *slices; /* the last is open-ended */
	size_t count, capacity;
	int64_t least_width; /* grows with the run, so that the slices stay few */
	bool has_rounds;
};

/* Spreads `time` evenly over the stretch. `peer` may be NULL. */
void timeline_add(struct timeline *timeline, struct stretch stretch, enum load load, int64_t time,
		  void *peer);
/* The threads' CPU times are known for this stretch. */
void timeline_add_round(struct timeline *timeline, struct stretch stretch);
void timeline_copy(struct timeline *to, const struct timeline *from);
/*
 * Sets `parts`, which add up to the window's length, and calls `credit` with the peers' shares.
 * Time in which nothing happened is idle if the trace is `complete`, and else unknown.
 */
void timeline_share(const struct timeline *timeline, struct stretch window, bool complete,
		    int64_t parts[PART_COUNT], void (*credit)(void *peer, int64_t time));
void timeline_deinit(struct timeline *timeline);
