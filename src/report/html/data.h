/*
 * Writing the page's data, which script/data.js describes. Each list has a
 * budget of bytes. The names of the files, and then the cells, take what the
 * others leave of 5 MB.
 */
#pragma once

#include "base/json.h"
#include "base/text.h"

enum {
	PAGE_BUDGET = 4900 * 1000, /* up to the end of the data; the script follows */
	OUTCOME_BUDGET = 100 * 1000,
	WARNINGS_BUDGET = 40 * 1000,
	FINDINGS_BUDGET = 200 * 1000,
	PROCESSES_BUDGET = 250 * 1000,
	FILE_TABLE_BUDGET = 400 * 1000,
	OTHER_TABLE_BUDGET = 60 * 1000,	 /* each */
	OTHER_NAMES_BUDGET = 100 * 1000, /* each */
	OFFSETS_BUDGET = 500 * 1000,
	FLAME_BUDGET = 600 * 1000,
	LEAST_CELLS_BUDGET = 400 * 1000,
};

/* Of `count` items that took `size` bytes, more than `budget`, how many to try next. */
static inline size_t data_fitting(size_t count, size_t size, size_t budget)
{
	return (size_t)(0.95 * (double)count * (double)budget / (double)size);
}

/* Appends a string as in a terminal, with backslashes doubled, and cut if it is very long. */
void data_show(struct buffer *out, const char *string);
/* Appends JSON on one line, and safe inside <script>. */
void data_embed(struct buffer *out, const struct buffer *json);

/* A value, after json_key() or in a list. Each puts a comma before itself where one is due. */

/* As data_show() gives it. NULL is "". */
void data_string(struct buffer *out, const char *string);
/* What data_show() has given. */
void data_shown(struct buffer *out, const char *shown);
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
