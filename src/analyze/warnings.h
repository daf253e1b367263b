/* Whatever makes a report's figures incomplete or inexact. Zero-initialise it. */
#pragma once

#include "analyze/result.h"
#include "analyze/stops.h"

enum { WARNING_MAX_REASONS = 16 };

struct warnings {
	/* Gaps with one reason are one warning. The last entry takes all that do not fit. */
	struct gap_sum {
		char *reason;
		int64_t gaps, count, dur;
	} gaps[WARNING_MAX_REASONS + 1];
	size_t whole_runs;
	int64_t children_left_out, bounded_calls, injected_calls, unjudged_calls;
	bool filtered;
	struct stops stops;

	char **lines;
	size_t count, capacity;
};

void warnings_add_gap(struct warnings *warnings, const struct gap_event *gap);
/* Points the result at a line for each. Until the events have `ended`, a run needs no end. */
void warnings_conclude(struct warnings *warnings, struct analysis_result *result, bool ended);
void warnings_deinit(struct warnings *warnings);
