/* The rows of one table, filtered and sorted, and their figures. */
#pragma once

#include "base/units.h"
#include "report/live/snapshot.h"

/* A row or a finding. The other is NULL. */
struct live_item {
	bool is_finding;
	const struct row *row;
	const struct finding *finding;
	int64_t figure; /* that it is sorted by */
	size_t place;	/* in the report's order */
};

/* Zero-initialise it. */
struct live_listing {
	struct live_query query;
	struct live_item *items;
	size_t count;
};

/* Does nothing if the query is that of the last time. */
void live_listing_update(struct live_listing *listing, const struct live_snapshot *snapshot,
			 const struct live_query *query);

/* Appends the name that the table shows, not yet escaped. */
void live_item_put_name(struct buffer *out, const struct live_item *item, const char *cwd);
/* The same in every snapshot, and never 0. */
uint64_t live_item_id(const struct live_item *item, enum live_tab tab);
/* False if the snapshot has no such item. It is that of the whole run. */
bool live_item_find(struct live_item *item, const struct live_snapshot *snapshot, enum live_tab tab,
		    uint64_t id);

/* Empty where there is nothing. With a `period`, calls and bytes are given per second of it. */
struct shown live_item_show(const struct live_item *item, enum live_column column, int64_t period);
/* An amount per second. It is at least 1 for any, so that a rare call does not show as none. */
uint64_t live_rate(int64_t amount, int64_t period);
