/* Things to do at a time on the monotonic clock. Embed a timer in what it acts on. */
#pragma once

#include "base/util.h"

struct timer {
	int64_t when;
	void (*fire)(struct timer *timer);
	struct timer *prev, *next; /* `prev` is NULL while it is not set */
};

/* Zero-initialise. */
struct timers {
	struct timer *list; /* earliest first */
};

void timer_set(struct timers *timers, struct timer *timer, int64_t when,
	       void (*fire)(struct timer *timer));
/* Harmless on a timer that is not set. */
void timer_cancel(struct timers *timers, struct timer *timer);

/* Fires those that are due. Returns when the next one is, or INT64_MAX. */
int64_t timers_run(struct timers *timers, int64_t now);
