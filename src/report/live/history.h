/* What the host keeps for the view besides the analysis of the whole run. */
#pragma once

#include "analyze/analysis.h"
#include "report/live/recent.h"

/* "The last seconds" are this many whole ones, and the one that has begun. */
enum { LAST_SECONDS = 5 };

/* Zero-initialise it. */
struct live_history {
	/* A call counts in the second in which it ended. */
	struct live_second {
		int64_t start;
		struct analysis *analysis; /* or NULL */
	} seconds[LAST_SECONDS + 1];
	struct live_second *current;
	int64_t latest; /* the time of the latest event */
	struct recent_calls recent;
	struct event *names; /* every EVENT_NAME, since a second needs those that came before it */
	size_t name_count, name_capacity;
};

void live_history_add(struct live_history *history, const struct event *event);
void live_history_deinit(struct live_history *history);
