/* What an analysis must allow for when its events come from strace logs. */
#pragma once

#include "analyze/warnings.h"

/* Zero-initialise it. */
struct imported_logs {
	bool any;
	bool has_durations, lacks_times, lacks_stacks;
};

void imported_add_run(struct imported_logs *logs, const struct run *run);
/* Comes after the warnings and the findings. Without durations, it takes back what rests on them.
 */
void imported_conclude(const struct imported_logs *logs, struct warnings *warnings,
		       struct analysis_result *result);
