#include "report/live/listing.h"

#include <math.h>

#include "analyze/access.h"
#include "analyze/wording.h"
#include "base/clock.h"
#include "base/crc32.h"
#include "report/text_account.h"

static int64_t figure_of(const struct live_item *item, enum live_column column)
{
	const struct row *row = item->row;

	if (item->is_finding)
		return column == LIVE_TIME    ? item->finding->time
		       : column == LIVE_CALLS ? item->finding->calls
					      : 0;
	switch (column) {
	case LIVE_TIME:
		return row->counters.time;
	case LIVE_CALLS:
		return row->counters.calls;
	case LIVE_READ:
		return row->counters.bytes_read;
	case LIVE_WRITTEN:
		return row->counters.bytes_written;
	case LIVE_ERRORS:
		return row_failures(row);
	case LIVE_P50:
		return (int64_t)histogram_percentile(&row->latency, 50);
	case LIVE_P99:
		return (int64_t)histogram_percentile(&row->latency, 99);
	case LIVE_MAX:
		return (int64_t)row->latency.max;
	default:
		return 0;
	}
}

uint64_t live_rate(int64_t amount, int64_t period)
{
	double rate = round((double)amount * SECOND / (double)MAX(period, 1));

	return amount > 0 ? (uint64_t)fmin(fmax(rate, 1), (double)VALUE_MAX) : 0;
}

struct shown live_item_show(const struct live_item *item, enum live_column column, int64_t period)
{
	int64_t figure = figure_of(item, column);
	uint64_t amount = period ? live_rate(figure, period) : (uint64_t)figure;
	const struct shown nothing = {""};

	switch (column) {
	case LIVE_CALLS:
		return show_count(amount);
	case LIVE_READ:
	case LIVE_WRITTEN:
		return figure ? show_size(amount) : nothing;
	case LIVE_ERRORS:
		return figure ? show_count((uint64_t)figure) : nothing;
	default:
		return figure || (!item->is_finding && item->row->latency.total)
			       ? show_latency((uint64_t)figure)
			       : nothing;
	}
}

void live_item_put_name(struct buffer *out, const struct live_item *item, const char *cwd)
{
	const struct row *row = item->row;
	const struct finding *finding = item->finding;

	if (!item->is_finding) {
		if (row->details && row->details->clients)
			buffer_puts(out, "clients of ");
		buffer_puts(out,
			    row->endpoint ? row->endpoint->data : path_from(cwd, row->key->data));
		return;
	}
	buffer_printf(out, "%s, from %s", finding->id, finding->where);
	if (finding->path)
		buffer_printf(out, ", on %s", path_from(cwd, finding->path->data));
}

uint64_t live_item_id(const struct live_item *item, enum live_tab tab)
{
	const struct finding *finding = item->finding;
	AUTO_FREE char *key =
		item->is_finding
			? xasprintf("%s %s %s", finding->id, finding->cause,
				    finding->per_file && finding->path ? finding->path->data : "")
			: xstrdup(item->row->key->data);
	/* A process keeps its number when it changes its name. */
	size_t size = tab == TAB_PROCESSES ? strcspn(key, " ") : strlen(key);

	return (uint64_t)hash_bytes(key, size) << 32 | crc32_of(key, size) | 1;
}

static size_t item_count(const struct live_snapshot *snapshot, const struct live_query *query)
{
	return query->tab == TAB_FINDINGS ? snapshot->result->finding_count
					  : live_period_of(snapshot, query)->rows[query->tab].count;
}

static struct live_item item_at(const struct live_snapshot *snapshot,
				const struct live_query *query, size_t place)
{
	struct live_item item = {.is_finding = query->tab == TAB_FINDINGS, .place = place};

	if (item.is_finding)
		item.finding = &snapshot->result->findings[place];
	else
		item.row = live_period_of(snapshot, query)->rows[query->tab].items[place];
	return item;
}

bool live_item_find(struct live_item *item, const struct live_snapshot *snapshot, enum live_tab tab,
		    uint64_t id)
{
	const struct live_query query = {.tab = tab, .whole_run = true};

	for (size_t i = 0; i < item_count(snapshot, &query); i++) {
		*item = item_at(snapshot, &query, i);
		if (live_item_id(item, tab) == id)
			return true;
	}
	return false;
}

static int compare_items(const void *left, const void *right, void *context)
{
	const struct live_item *a = left, *b = right;
	const struct live_query *query = context;
	int order = (a->figure < b->figure) - (a->figure > b->figure);

	if (query->sort == LIVE_NAME)
		order = a->row ? strverscmp(a->row->key->data, b->row->key->data)
			       : strcmp(a->finding->id, b->finding->id);
	if (!order)
		order = (a->place > b->place) - (a->place < b->place);
	return query->reversed ? -order : order;
}

static bool same_query(const struct live_query *a, const struct live_query *b)
{
	return a->tab == b->tab && a->sort == b->sort && a->reversed == b->reversed &&
	       a->whole_run == b->whole_run && strcmp(a->filter, b->filter) == 0;
}

void live_listing_update(struct live_listing *listing, const struct live_snapshot *snapshot,
			 const struct live_query *query)
{
	AUTO_BUFFER struct buffer name = {0};
	size_t count = item_count(snapshot, query);

	if (listing->items && same_query(&listing->query, query))
		return;
	listing->query = *query;
	listing->items = xreallocarray(listing->items, count + 1, sizeof(*listing->items));
	listing->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct live_item item = item_at(snapshot, query, i);

		name.size = 0;
		if (query->filter[0])
			live_item_put_name(&name, &item, snapshot->result->cwd);
		if (!strcasestr(buffer_string(&name), query->filter))
			continue;
		/* By time is the report's order, in which waiting comes after file I/O. */
		item.figure = query->sort == LIVE_TIME ? 0 : figure_of(&item, query->sort);
		listing->items[listing->count++] = item;
	}
	qsort_r(listing->items, listing->count, sizeof(*listing->items), compare_items,
		&listing->query);
}
