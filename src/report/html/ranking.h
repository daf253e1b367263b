/* When not everything fits in the page, what is the largest part of some total goes in first. */
#pragma once

#include "base/util.h"

struct ranked {
	double share;
	size_t index;
};

/* Raises the item's share to `part` of `total`, if that is more. */
void rank_by(struct ranked *item, double part, double total);
/* By falling share, then by index. */
void rank_sort(struct ranked *items, size_t count);
