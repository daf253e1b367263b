/* iotrace compare: what changed between two traces. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/parting.h"

enum compared_side { BEFORE, AFTER, SIDE_COUNT };

struct counter_change {
	struct text *key;
	struct counters sides[SIDE_COUNT];
};

/* What differs, by the falling size of the difference. */
struct change_list {
	struct counter_change *items;
	size_t count, capacity;
};

/* One of them is NULL for a finding that is fixed or new. */
struct finding_pair {
	const struct finding *sides[SIDE_COUNT];
};

/* Zero-initialise it, feed one side and then the other through comparison_sink(), and finish it. */
struct comparison {
	struct analysis *analyses[SIDE_COUNT];
	struct names names[SIDE_COUNT];
	const struct analysis_result *results[SIDE_COUNT];
	struct change_list files, sites;
	struct finding_pair *findings;
	size_t finding_count;

	struct outcomes outcomes[SIDE_COUNT];
	bool one_side_fails;
	enum compared_side failing_side;
	struct parting parting; /* if one side fails */
};

struct sink *comparison_sink(struct comparison *comparison, enum compared_side side) NEVER_NULL;
void comparison_finish(struct comparison *comparison);
void comparison_deinit(struct comparison *comparison);
