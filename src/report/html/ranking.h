/* When not everything fits in the page, what is the largest part of some total goes in first. */
#pragma once

#include "analyze/result.h"

struct ranked {
	double share;
	size_t index;
};

/* Raises the item's share to `part` of `total`, if that is more. */
void rank_by(struct ranked *item, double part, double total);
/* By falling share, then by index. */
void rank_sort(struct ranked *items, size_t count);
/* So that sorting by any sum shows that sum's true leaders, even with rows left out. Free it. */
struct ranked *rank_rows(const struct row_list *rows, const struct counters *totals) NEVER_NULL;
