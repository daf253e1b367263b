/* The table of a text report. */
#include <ctype.h>

#include "analyze/rows.h"
#include "analyze/wording.h"
#include "report/table.h"
#include "report/text_account.h"

enum report_column {
	TIME,
	WAIT,
	CALLS,
	ERRORS,
	READ,
	DISK,
	FAULTS,
	WRITTEN,
	SIZE,
	SEQUENTIAL,
	P50,
	P99,
	LONGEST
};

/* From this width on, the overview has room for every column. */
enum { WIDE = 130, WAIT_ROWS = 2, ROWS_KEPT = 5 };

struct listing {
	struct table table;
	const struct page *page;
	enum dimension by;
	bool overview, brief;
	int64_t least_time, least_calls; /* a row below both is not worth a line */
};

static void set_size(struct table_line *line, enum report_column column, int64_t size)
{
	if (size)
		table_set(line, column, show_size((uint64_t)size).text);
}

static void set_latency(struct table_line *line, const struct histogram *latency)
{
	if (!latency->total)
		return;
	table_set(line, P50, show_latency(histogram_percentile(latency, 50)).text);
	table_set(line, P99, show_latency(histogram_percentile(latency, 99)).text);
	table_set(line, LONGEST, show_latency(latency->max).text);
}

static char *name_of(const struct listing *listing, const struct row *row)
{
	const char *key = row->endpoint ? row->endpoint->data : row->key->data;

	if (listing->by != BY_FILE && listing->by != BY_DIR)
		return xstrdup(key);
	if (row->details && row->details->files)
		return xasprintf("%s (%s)", path_from(listing->page->cwd, key),
				 counted(row->details->files, "file").text);
	if (key[0] != '/' && row->comm)
		return xasprintf("%s of %s", key, row->comm->data);
	return xasprintf("%s%s%s%s", path_from(listing->page->cwd, key),
			 row->kind == KIND_DIR && row->key->size > 1 ? "/" : "",
			 row->counters.maps ? " (mapped)" : "", row->deleted ? " (deleted)" : "");
}

static void add_row(struct listing *listing, const struct row *row)
{
	const struct counters *counters = &row->counters;
	int64_t failures = listing->overview ? row_failures(row) : counters->errors;
	AUTO_FREE char *name = name_of(listing, row);
	struct table_line *line = table_add(&listing->table, name);

	/* A file's time is all waiting or all I/O; any other row may hold both kinds. */
	bool splits = listing->by != BY_FILE && counters->wait_time;

	if (!splits || busy_time(counters))
		table_set(line, TIME,
			  show_latency((uint64_t)(splits ? busy_time(counters) : counters->time))
				  .text);
	if (splits)
		table_set(line, WAIT, show_time(counters->wait_time).text);
	table_set(line, CALLS, show_count((uint64_t)counters->calls).text);
	if (failures)
		table_set(line, ERRORS, show_count((uint64_t)failures).text);
	set_size(line, READ, counters->bytes_read);
	set_size(line, DISK, counters->disk_read);
	if (counters->major_faults)
		table_set(line, FAULTS, show_count((uint64_t)counters->major_faults).text);
	set_size(line, WRITTEN, counters->bytes_written);
	set_size(line, SIZE, (int64_t)histogram_typical_size(&row->sizes));
	if (listing->brief)
		return;
	if (counters->placed)
		table_set(line, SEQUENTIAL,
			  show_share(counters->sequential, counters->placed).text);
	set_latency(line, &row->latency);
}

/* A mapped file may have had any amount of I/O. */
static bool is_notable(const struct listing *listing, const struct row *row)
{
	return row->counters.maps || row->counters.time >= listing->least_time ||
	       row->counters.calls >= listing->least_calls;
}

/* Lists the first `limit` of the rows, and sums up the rest. */
static void add_rows(struct listing *listing, struct row_list rows, size_t limit)
{
	struct counters rest = {0}, listed = {0};
	size_t count = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct row *row = rows.items[i];
		bool shown = count < limit && (i < ROWS_KEPT || is_notable(listing, row));

		if (shown)
			add_row(listing, row);
		count += shown;
		counters_merge(shown ? &listed : &rest, &row->counters);
	}

	bool spread = listing->by == BY_FILE && rest.time > listed.time &&
		      rows.count / 10 > limit && rows.items[0]->activity == ACTIVITY_FILE;

	if (rest.calls)
		table_note(&listing->table, "... and %s more: %s, %s%s",
			   show_count(rows.count - count).text, counted(rest.calls, "call").text,
			   show_latency((uint64_t)rest.time).text,
			   spread ? "; see --by dir and --by call" : "");
}

/* Takes the leading rows whose activity is at most `last`. */
static struct row_list take_rows(struct row_list *rows, enum activity last)
{
	struct row_list taken = {.items = rows->items};

	while (taken.count < rows->count && rows->items[taken.count]->activity <= last)
		taken.count++;
	if (taken.count)
		*rows = (struct row_list){rows->items + taken.count, rows->count - taken.count};
	return taken;
}

/* The program's files, what it waited on, and in a full listing what start-up touched. */
static void add_sections(struct listing *listing, struct row_list rows, size_t limit, bool overview)
{
	struct row_list own = take_rows(&rows, ACTIVITY_FILE);
	struct row_list waits = take_rows(&rows, ACTIVITY_OTHER);
	size_t notable = own.count ? 0 : waits.count;

	while (notable < waits.count && is_notable(listing, waits.items[notable]))
		notable++;

	size_t wait_limit = MIN(notable, limit - MIN(own.count, limit));

	if (overview && limit > WAIT_ROWS)
		wait_limit = MAX(wait_limit, MIN(notable, MIN(limit / 3, WAIT_ROWS)));
	add_rows(listing, own, limit - wait_limit);
	if (wait_limit) {
		table_note(&listing->table, "Waiting:");
		add_rows(listing, waits, wait_limit);
	}
	limit -= MIN(own.count + wait_limit, limit);
	if (!overview && limit && rows.count) {
		table_note(&listing->table, "Start-up:");
		add_rows(listing, rows, limit);
	}
}

void put_rows(struct page *page, const struct analysis_result *result,
	      const struct report_style *style, size_t limit)
{
	if (style->by == BY_PEER)
		return put_peers(page, result, limit);
	if (style->by == BY_PROGRAM)
		return put_programs(page, result, limit);

	bool folds = style->overview && !style->limit && style->by == BY_FILE;
	AUTO_FREE char *heading = xstrdup(dimension_name(style->by));
	struct listing listing = {
		.table = {.headings = {"TIME", "WAIT", "CALLS", "ERRORS", "READ", "DISK", "FAULTS",
				       "WRITTEN", "SIZE", "SEQ", "P50", "P99", "MAX"},
			  .name_heading = heading},
		.page = page,
		.by = style->by,
		.overview = style->overview,
		.brief = style->overview && page->width < WIDE,
	};

	if (style->overview && !style->limit) {
		const struct counters *all = &result->totals.counters;

		listing.least_time = busy_time(all) / 50;
		listing.least_calls = all->calls / 20;
	}
	for (char *letter = heading; *letter; letter++)
		*letter = (char)toupper(*letter);
	add_sections(&listing, folds ? result->folded_files : result->rows[style->by], limit,
		     style->overview);
	page_put_table(page, &listing.table);
}
