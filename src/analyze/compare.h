/* iotrace compare: what changed between two traces. */
#pragma once

#include "analyze/names.h"
#include "analyze/page.h"

enum side { BEFORE, AFTER, SIDE_COUNT };

struct change {
	struct text *key;
	struct counters sides[SIDE_COUNT];
};

/* What differs, by the falling size of the difference. */
struct change_list {
	struct change *items;
	size_t count, capacity;
};

/* One of them is NULL for a finding that is fixed or new. */
struct finding_pair {
	const struct finding *sides[SIDE_COUNT];
};

/* Zero-initialise it, feed both sides through comparison_sink(), then call comparison_finish(). */
struct comparison {
	struct analysis *analyses[SIDE_COUNT];
	struct names names[SIDE_COUNT];
	const struct analysis_result *results[SIDE_COUNT];
	struct change_list files, sites;
	struct finding_pair *findings;
	size_t finding_count;
};

struct sink *comparison_sink(struct comparison *comparison, enum side side) NEVER_NULL;
void comparison_finish(struct comparison *comparison);
void comparison_deinit(struct comparison *comparison);

/* `limit` bounds each list of changes; 0 is the format's default. */
void comparison_put_text(struct page *page, const struct comparison *comparison, size_t limit);
void comparison_put_json(struct buffer *out, const struct comparison *comparison, size_t limit);
