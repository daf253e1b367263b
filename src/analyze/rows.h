/* The rows of one dimension. Zero-initialise the table; rows and keys live as long as it does. */
#pragma once

#include "analyze/arena.h"
#include "analyze/result.h"

static inline void add_saturating(int64_t *sum, int64_t value)
{
	if (__builtin_add_overflow(*sum, value, sum))
		*sum = INT64_MAX;
}

static inline int64_t busy_time(const struct counters *counters)
{
	return counters->time - counters->wait_time;
}

/* What one call adds to a row. */
struct sample {
	int64_t time;
	int64_t bytes; /* moved, or NONE where it was no successful transfer */
	int64_t mapped;
	int64_t disk_read;
	int error; /* errno, or 0 */
	enum activity activity;
	uint8_t placed, sequential; /* a copy has two ends */
	bool timed, failed, reads, writes, opens, syncs;
};

void counters_merge(struct counters *into, const struct counters *from);

void row_init(struct row *row, struct text *key);
struct row_details *row_details(struct row *row) NEVER_NULL;
void row_add(struct row *row, const struct sample *sample);
void row_merge(struct row *into, const struct row *from);
void row_clear(struct row *row);

struct row_table {
	struct arena arena;
	struct keyed_row *index;
	struct row **rows;
	size_t count, capacity;
};

/* NULL if there is none. */
struct row *row_table_find(const struct row_table *table, const char *key, size_t size);
/* The row with this key, made if need be. */
struct row *row_table_get(struct row_table *table, struct text *key) NEVER_NULL;
struct row *row_table_get_string(struct row_table *table, const char *key, size_t size) NEVER_NULL;
/* A row that no key finds, so its key may change. */
struct row *row_table_append(struct row_table *table) NEVER_NULL;
/* A pointer that a table's user may keep with a row. */
void **row_attachment(struct row *row);
/* By activity, then by falling time. */
void rows_sort(struct row_list rows);
/* Orders the rows, and lists those that have calls. The list points into the table. */
struct row_list row_table_sort(struct row_table *table);
void row_table_deinit(struct row_table *table);
