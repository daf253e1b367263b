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
