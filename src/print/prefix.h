/* What starts a line of text: the host, the thread, times, and the call's number and place. */
#pragma once

#include "print/printer.h"

/* Zero-initialise. */
struct line_prefix {
	struct seen_tasks tasks; /* kept only for the options that need them */
	bool several_tasks;	 /* there have been, at some time */
	bool has_last_time;
	int64_t last_time;
};

void put_prefix(struct line_prefix *prefix, struct printer *printer, int64_t time);

/* Whether strace would have been given -f for this event's run. */
static inline bool strace_follows(const struct print_options *options, const struct event *event)
{
	return options->follows || event->run->flags & RUN_FOLLOW;
}
