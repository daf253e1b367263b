#include "report/html/ranking.h"

void rank_by(struct ranked *item, double part, double total)
{
	if (total > 0)
		item->share = MAX(item->share, part / total);
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left;
	const struct ranked *b = right;

	if (a->share != b->share)
		return a->share > b->share ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

void rank_sort(struct ranked *items, size_t count)
{
	qsort(items, count, sizeof(*items), compare_ranked);
}

struct ranked *rank_rows(const struct row_list *rows, const struct counters *totals)
{
	struct ranked *order = xcalloc(rows->count + 1, sizeof(*order));

	for (size_t i = 0; i < rows->count; i++) {
		const struct counters *counters = &rows->items[i]->counters;

		order[i].index = i;
		rank_by(&order[i], (double)counters->calls, (double)totals->calls);
		rank_by(&order[i], (double)counters->errors, (double)totals->errors);
		rank_by(&order[i], (double)counters->time, (double)totals->time);
		rank_by(&order[i], (double)counters->bytes_read, (double)totals->bytes_read);
		rank_by(&order[i], (double)counters->bytes_written, (double)totals->bytes_written);
	}
	rank_sort(order, rows->count);
	return order;
}
