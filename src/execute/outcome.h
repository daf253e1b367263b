/* What a run did, and which of its results differed from the trace's. */
#pragma once

#include "execute/meter.h"

enum { MAX_DIVERGENCES_KEPT = 10 };

/* Zero-initialise. */
struct replay_outcome {
	struct meter meter;
	uint64_t diverged;
	size_t kept; /* the first of them, in the trace's order */
	struct divergence {
		const struct replay_step *step;
		int64_t result;
	} divergences[MAX_DIVERGENCES_KEPT];
	bool lost_depth; /* the kernel refused a queue, so requests ran one by one */
};
