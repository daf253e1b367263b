/*
 * Writing the page's data, which script/data.js describes. Each list has a
 * budget of bytes, and together they keep the page under 5 MB.
 */
#pragma once

#include "base/json.h"
#include "base/text.h"

enum {
	WARNINGS_BUDGET = 40 * 1000,
	FINDINGS_BUDGET = 250 * 1000,
	FILE_TABLE_BUDGET = 1000 * 1000,
	OTHER_TABLE_BUDGET = 150 * 1000, /* each of seven */
	OFFSETS_BUDGET = 1000 * 1000,
	FLAME_BUDGET = 1100 * 1000,
};

/* A value, after json_key() or in a list. Each puts a comma before itself where one is due. */

/* Shown as in a terminal, cut if it is very long, and safe inside <script>. NULL is "". */
void data_string(struct buffer *out, const char *string);
void data_number(struct buffer *out, int64_t number);
/* Begins a list or object, which the caller ends. */
void data_open(struct buffer *out, char bracket);

static inline void data_text(struct buffer *out, const struct text *text)
{
	data_string(out, text ? text->data : NULL);
}

/* Returns `out`, for the value to follow. */
static inline struct buffer *data_key(struct buffer *out, const char *key)
{
	json_key(out, key);
	return out;
}
