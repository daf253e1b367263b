/* The few things that took the most time, among very many, in constant space (Misra and Gries). */
#pragma once

#include "analyze/rows.h"

enum { LEADER_COUNT = 4 };

/* Zero-initialise. Each time is a lower bound. Whatever took over a fifth of all is among them. */
struct leaders {
	struct leader {
		void *who;
		int64_t time;
	} items[LEADER_COUNT];
};

static inline void leaders_add(struct leaders *leaders, void *who, int64_t time)
{
	struct leader *least = leaders->items;

	for (struct leader *each = leaders->items; each < leaders->items + LEADER_COUNT; each++) {
		if (each->who == who) {
			add_saturating(&each->time, time);
			return;
		}
		if (each->time < least->time)
			least = each;
	}

	int64_t cut = MIN(least->time, time);

	for (size_t i = 0; i < LEADER_COUNT; i++)
		leaders->items[i].time -= cut;
	if (time > cut)
		*least = (struct leader){who, time - cut};
}

/* The one that took at least a third of `total`; or NULL. */
static inline void *leaders_first(const struct leaders *leaders, int64_t total)
{
	const struct leader *first = leaders->items;

	for (size_t i = 1; i < LEADER_COUNT; i++)
		if (leaders->items[i].time > first->time)
			first = &leaders->items[i];
	return first->time && first->time >= total / 3 ? first->who : NULL;
}
