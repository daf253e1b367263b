/* Runs a plan's steps, a thread to each lane, and checks their results. */
#pragma once

#include "execute/plan.h"

enum { MAX_DIVERGENCES_KEPT = 10 };

/* Zero-initialise. */
struct outcome {
	struct meter meter;
	uint64_t diverged;
	size_t kept; /* the first of them, in the trace's order */
	struct divergence {
		const struct step *step;
		int64_t result;
	} divergences[MAX_DIVERGENCES_KEPT];
	bool lost_depth; /* the kernel refused a queue, so requests ran one by one */
};

/* `speed` is 0 for no pauses. Returns -1, after printing why, if the run could not start. */
int run_plan(struct plan *plan, int root, double speed, struct outcome *outcome);
