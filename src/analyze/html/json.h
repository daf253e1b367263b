/*
 * Writing the page's data, which script/data.js describes. Each list has a
 * budget of bytes, and together they keep the page under 5 MB.
 */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

enum {
	WARNINGS_BUDGET = 40 * 1000,
	FINDINGS_BUDGET = 250 * 1000,
	FILE_TABLE_BUDGET = 1000 * 1000,
	OTHER_TABLE_BUDGET = 150 * 1000, /* each of seven */
	OFFSETS_BUDGET = 1000 * 1000,
	FLAME_BUDGET = 1100 * 1000,
};

/* Each of these appends a comma after its value. data_close() takes back the last one. */

/* Shown as in a terminal, cut if it is very long, and safe inside <script>. NULL is "". */
void data_string(struct buffer *out, const char *string);
void data_number(struct buffer *out, int64_t number);
/* Ends a list or object with this bracket. */
void data_close(struct buffer *out, char bracket);

/* Returns `out`, for the value to follow. */
struct buffer *data_key(struct buffer *out, const char *key);

static inline void data_text(struct buffer *out, const struct text *text)
{
	data_string(out, text ? text->data : NULL);
}

/* When not everything fits, what is the largest part of some total goes in first. */
struct ranked {
	double share;
	size_t index;
};

/* Raises the item's share to `part` of `total`, if that is more. */
void rank_by(struct ranked *item, double part, double total);
/* By falling share, then by index. */
void rank_sort(struct ranked *items, size_t count);
