/* The run at one moment. It is made in a fork of the host, and freed by that process's end. */
#pragma once

#include "analyze/sites.h"
#include "report/live/history.h"
#include "report/live/state.h"

/* The rows of the whole run, or of its last seconds. */
struct live_period {
	int64_t length;
	struct counters totals;
	struct row_list rows[TAB_FINDINGS]; /* in the report's order */
};

struct live_snapshot {
	enum live_source source;
	bool ended;
	int64_t now; /* since the run's start */
	struct live_history *history;

	/* Set by live_snapshot_conclude(). */
	const struct analysis_result *result;
	struct live_period whole, last;
	struct row_table merged[TAB_FINDINGS]; /* holds the rows of `last` */
	struct row_table peers; /* by the path of a pipe or socket, with its peer attached */
	struct call_sites sites;
};

void live_snapshot_conclude(struct live_snapshot *snapshot, struct analysis *analysis);

/* The row under BY_PEER that the calls on `path` count for, or NULL. Takes NULL. */
const struct row *live_snapshot_peer(const struct live_snapshot *snapshot, const struct text *path);

static inline const struct live_period *live_period_of(const struct live_snapshot *snapshot,
						       const struct live_query *query)
{
	return query->whole_run || query->tab == TAB_FINDINGS ? &snapshot->whole : &snapshot->last;
}
