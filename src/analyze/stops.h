/* How many calls stopped the program, what that cost, and why. Zero-initialise it. */
#pragma once

#include "event/event.h"

struct stops {
	int64_t calls; /* system calls: asynchronous requests do not count */
	int64_t stopped_calls;
	int64_t cost; /* a lower bound: only the part of the stops that lies inside the calls */
	/* Of the run in which the most calls stopped. */
	enum stop_reason reason;
	int64_t most_in_a_run;
};

void stops_add_call(struct stops *stops, const struct event *event);
/* `end` is the EVENT_END of a run in which `stopped_calls` calls stopped. */
void stops_end_run(struct stops *stops, const struct event *end, int64_t stopped_calls);

/* Whether most calls stopped, at a cost that the user can feel. */
bool stops_cost_much(const struct stops *stops, int64_t run_time);
/* One line with the cost, the reason and the remedy. The caller frees it. */
char *stops_explain(const struct stops *stops);
