#include "event/id_set.h"

static int compare_ids(const void *left, const void *right)
{
	const int *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

bool id_set_names(const struct id_set *set, int id)
{
	return bsearch(&id, set->ids, set->count, sizeof(id), compare_ids);
}

bool id_set_add(struct id_set *set, int id)
{
	if (id_set_names(set, id))
		return true;
	if (set->count == ID_SET_MAX)
		return false;
	set->ids[set->count++] = id;
	qsort(set->ids, set->count, sizeof(id), compare_ids);
	return true;
}
