/*
 * The key of every row of the analysis, in sorted lists that cost a few bytes a name. The page
 * searches them, and its cells name a row by its place in one. Zero-initialise.
 */
#pragma once

#include "analyze/result.h"

/* In place of a row that is not in the page, or that folding has taken away. */
enum { NOT_LISTED = -2 };

struct key_lists {
	struct row_list lists[DIMENSION_COUNT];
};

/* Fills the lists, and appends it as a member. It leaves `out` with at most `end` bytes. */
void key_lists_put(struct key_lists *keys, const struct analysis_result *result, size_t end,
		   struct buffer *out);
/* The place of the row that has the same key as `row`; NONE for NULL; or NOT_LISTED. */
int64_t key_lists_find(const struct key_lists *keys, enum dimension by, const struct row *row);
void key_lists_deinit(struct key_lists *keys);
