#include "capture/core/timer.h"

#include "base/hash.h"

void timer_cancel(struct timers *timers, struct timer *timer)
{
	if (timer->prev)
		DL_DELETE(timers->list, timer);
	timer->prev = NULL;
}

static int later(const struct timer *a, const struct timer *b)
{
	return a->when > b->when ? 1 : -1;
}

void timer_set(struct timers *timers, struct timer *timer, int64_t when,
	       void (*fire)(struct timer *timer))
{
	timer_cancel(timers, timer);
	timer->when = when;
	timer->fire = fire;
	DL_INSERT_INORDER(timers->list, timer, later);
}

int64_t timers_run(struct timers *timers, int64_t now)
{
	while (timers->list && timers->list->when <= now) {
		struct timer *timer = timers->list;

		timer_cancel(timers, timer);
		timer->fire(timer);
	}
	return timers->list ? timers->list->when : INT64_MAX;
}
