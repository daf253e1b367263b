/* The first place where two runs part: a call that works in one and fails in the other. */
#pragma once

#include "analyze/names.h"
#include "base/hash.h"

/* The first try of one kind of call on one path. */
struct outcome_entry {
	struct text *key; /* the action's number as one byte, then the path */
	struct text *path;
	char call[24];
	int error;
	pid_t pid;
	int64_t time;
	struct stack *stack;
	UT_hash_handle hh;
};

/* Of one run, in order, and only up to a limit. Zero-initialise it. */
struct outcomes {
	struct outcome_entry *table;
	struct buffer scratch;
};

struct sink *outcomes_sink_new(struct outcomes *outcomes) NEVER_NULL;
void outcomes_deinit(struct outcomes *outcomes);

/* Either may be NULL, where only one run has tried the path. */
struct parting {
	const struct outcome_entry *good, *bad;
};

/* `names` are those of the same runs. Both entries are NULL if the runs never part. */
struct parting find_parting(const struct outcomes *good, const struct names *good_names,
			    const struct outcomes *bad, const struct names *bad_names);
