#include "analyze/folding.h"

#include "base/match.h"

enum { FEWEST_FOLDED = 10 };
/* A file with more than one in this many parts of all files' time keeps its own row. */
enum { OWN_ROW_PART = 10 };

/* NULL for a row that is never folded. */
static struct row *group_of(struct row_table *groups, const struct row *file, int64_t all_time,
			    struct buffer *pattern)
{
	const char *path = file->key->data, *name = last_component(path);
	const char *dot = strrchr(name, '.');

	if (file->activity != ACTIVITY_FILE || path[0] != '/' || file->kind == KIND_DIR ||
	    file->counters.major_faults || file->counters.time > all_time / OWN_ROW_PART)
		return NULL;
	pattern->size = 0;
	buffer_put(pattern, path, (size_t)(name - path));
	buffer_putc(pattern, '*');
	if (dot && dot != name && dot[1 + strspn(dot + 1, "0123456789")])
		buffer_puts(pattern, dot);
	return row_table_get_string(groups, pattern->data, pattern->size);
}

struct row_list fold_files(struct row_table *groups, struct row ***list, struct row_list files)
{
	AUTO_BUFFER struct buffer pattern = {0};
	AUTO_FREE struct row **group = xcalloc(files.count + 1, sizeof(*group));
	struct row_list folded = {.items = xreallocarray(*list, files.count + 1, sizeof(**list))};
	int64_t all_time = 0;

	*list = folded.items;
	row_table_deinit(groups);
	for (size_t i = 0; i < files.count && files.items[i]->activity == ACTIVITY_FILE; i++)
		add_saturating(&all_time, files.items[i]->counters.time);
	for (size_t i = 0; i < files.count; i++) {
		group[i] = group_of(groups, files.items[i], all_time, &pattern);
		if (group[i])
			row_details(group[i])->files++;
	}
	for (size_t i = 0; i < files.count; i++) {
		bool folds = group[i] && group[i]->details->files >= FEWEST_FOLDED;

		if (!folds || !group[i]->counters.calls)
			folded.items[folded.count++] = folds ? group[i] : files.items[i];
		if (folds)
			row_merge(group[i], files.items[i]);
	}
	rows_sort(folded);
	return folded;
}
