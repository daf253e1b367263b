#include "report/html/data.h"
#include "report/html/ranking.h"
#include "report/html/sections.h"

enum { BIN_COUNT = 65 };

static void put_measure(struct buffer *out, uint64_t value)
{
	data_number(out, (int64_t)MIN(value, INT64_MAX));
}

/* The page draws one bar for each power of two: bin n holds the values of n bits. */
static void put_histogram(const struct histogram *histogram, uint64_t median, struct buffer *out)
{
	uint64_t bins[BIN_COUNT] = {0};
	unsigned first = BIN_COUNT;
	unsigned end = 0;

	for (unsigned i = 0; i < histogram->length; i++) {
		uint64_t floor = histogram_floor(histogram->first + i);
		unsigned bin = floor ? 64 - (unsigned)__builtin_clzll(floor) : 0;

		if (!histogram->counts[i])
			continue;
		bins[bin] += histogram->counts[i];
		first = MIN(first, bin);
		end = bin + 1;
	}
	data_open(out, '[');
	put_measure(out, median);
	put_measure(out, histogram_percentile(histogram, 99));
	put_measure(out, histogram->max);
	data_number(out, end ? first : 0);
	for (unsigned bin = first; bin < end; bin++)
		put_measure(out, bins[bin]);
	buffer_putc(out, ']');
}

/* A list, not an object: without the keys, three times as many rows fit. */
static void put_row(const struct row *row, struct buffer *out)
{
	const struct counters *counters = &row->counters;

	data_open(out, '[');
	data_text(out, row->key);
	data_string(out, activity_name(row->activity));
	data_number(out, counters->calls);
	data_number(out, counters->errors);
	data_number(out, counters->time);
	data_number(out, counters->bytes_read);
	data_number(out, counters->bytes_written);
	data_number(out, counters->maps);
	data_number(out, counters->placed);
	data_number(out, counters->sequential);
	put_histogram(&row->latency, histogram_percentile(&row->latency, 50), out);
	put_histogram(&row->sizes, histogram_typical_size(&row->sizes), out);
	if (row->details && row->details->replies.total)
		put_histogram(&row->details->replies,
			      histogram_percentile(&row->details->replies, 50), out);
	buffer_putc(out, ']');
}

static void put_table(const struct analysis_result *result, enum dimension by, size_t limit,
		      struct buffer *out)
{
	const struct row_list *rows = &result->rows[by];
	AUTO_FREE struct ranked *order = rank_rows(rows, &result->totals.counters);
	size_t end = out->size + (by == BY_FILE ? FILE_TABLE_BUDGET : OTHER_TABLE_BUDGET);
	size_t count = limit ? MIN(limit, rows->count) : rows->count;

	data_open(out, '{');
	data_string(data_key(out, "by"), dimension_name(by));
	json_int(out, "total", (int64_t)rows->count);
	data_open(data_key(out, "rows"), '[');
	for (size_t i = 0; i < count && out->size < end; i++)
		put_row(rows->items[order[i].index], out);
	buffer_putc(out, ']');
	buffer_putc(out, '}');
}

void tables_put(const struct analysis_result *result, size_t limit, struct buffer *out)
{
	json_int(out, "limit", (int64_t)limit);
	put_row(&result->totals, data_key(out, "totals"));
	data_open(data_key(out, "tables"), '[');
	for (size_t by = 0; by < DIMENSION_COUNT; by++)
		put_table(result, by, limit, out);
	buffer_putc(out, ']');
}
