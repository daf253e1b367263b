/* The threads that are blocked at the end, and what -p found open. */
#pragma once

#include "analyze/result.h"

struct hangs *hangs_new(void) NEVER_NULL;
/* Takes every event. */
void hangs_add(struct hangs *hangs, const struct event *event);
/* Comes after the rest of `result` is worked out, also for a snapshot. Sets its `hangs`. */
void hangs_conclude(struct hangs *hangs, const struct late_names *names,
		    struct analysis_result *result);
void hangs_free(struct hangs *hangs);
