#include "report/html/key_lists.h"

#include "report/html/data.h"
#include "report/html/file_links.h"
#include "report/html/ranking.h"

static int compare_keys(const void *left, const void *right)
{
	return strcmp((*(struct row *const *)left)->key->data,
		      (*(struct row *const *)right)->key->data);
}

int64_t key_lists_find(const struct key_lists *keys, enum dimension by, const struct row *row)
{
	const struct row_list *list = &keys->lists[by];
	struct row **found =
		row ? bsearch(&row, list->items, list->count, sizeof(*list->items), compare_keys)
		    : NULL;

	return found ? found - list->items : row ? NOT_LISTED : NONE;
}

/* Whole characters that both begin with, as bytes. `units` is their length in JavaScript. */
static size_t shared_start(const char *a, const char *b, int64_t *units)
{
	size_t size = 0;

	while (a[size] && a[size] == b[size])
		size++;
	while (size && (a[size] & 0xc0) == 0x80)
		size--;
	*units = 0;
	for (size_t i = 0; i < size; i++)
		*units += ((a[i] & 0xc0) != 0x80) + ((uint8_t)a[i] >= 0xf0);
	return size;
}

/* Its directory, file system and peer, and its own row as a directory. */
struct file_places {
	int64_t places[4];
};

/* Sorted files mostly have those of the one before, and then they are left out. */
static void put_links(const struct key_lists *keys, struct row *file, struct file_places *previous,
		      struct buffer *out)
{
	struct file_places own = {{
		key_lists_find(keys, BY_DIR, file_link(file, BY_DIR)),
		key_lists_find(keys, BY_FSTYPE, file_link(file, BY_FSTYPE)),
		key_lists_find(keys, BY_PEER, file_link(file, BY_PEER)),
		key_lists_find(keys, BY_DIR, file),
	}};

	if (memcmp(&own, previous, sizeof(own)) == 0)
		return;
	*previous = own;
	for (size_t i = 0; i < ARRAY_SIZE(own.places); i++)
		data_number(out, own.places[i]);
}

static void put_sums(const struct row *row, struct buffer *out)
{
	data_open(out, '[');
	data_number(out, row->counters.calls);
	data_number(out, row->counters.errors);
	data_number(out, row->counters.time);
	data_number(out, row->counters.bytes_read);
	data_number(out, row->counters.bytes_written);
	data_number(out, row->activity);
	buffer_putc(out, ']');
}

static void put_names(const struct key_lists *keys, enum dimension by, bool with_sums,
		      struct buffer *out)
{
	const struct row_list *list = &keys->lists[by];
	AUTO_BUFFER struct buffer previous = {0};
	struct file_places previous_places = {0};

	data_open(data_key(out, dimension_name(by)), '[');
	for (size_t i = 0; i < list->count; i++) {
		AUTO_BUFFER struct buffer name = {0};
		int64_t units;

		data_show(&name, list->items[i]->key->data);

		size_t shared =
			shared_start(buffer_string(&name), buffer_string(&previous), &units);

		data_open(out, '[');
		data_number(out, units);
		data_shown(out, buffer_string(&name) + shared);
		if (with_sums)
			put_sums(list->items[i], out);
		else
			data_number(out, list->items[i]->counters.calls);
		if (by == BY_FILE)
			put_links(keys, list->items[i], &previous_places, out);
		buffer_putc(out, ']');
		previous.size = 0;
		buffer_puts(&previous, buffer_string(&name));
	}
	buffer_putc(out, ']');
}

/* Lists all rows with their sums; or else all without; or else as many of the largest as fit. */
static void put_list(struct key_lists *keys, const struct analysis_result *result,
		     enum dimension by, size_t budget, struct buffer *out)
{
	const struct row_list *rows = &result->rows[by];
	AUTO_FREE struct ranked *order = rank_rows(rows, &result->totals.counters);
	struct row_list *list = &keys->lists[by];
	size_t start = out->size;

	*list = (struct row_list){xcalloc(rows->count + 1, sizeof(*list->items)), rows->count};
	for (bool with_sums = true;; with_sums = false) {
		for (size_t i = 0; i < list->count; i++)
			list->items[i] = rows->items[order[i].index];
		qsort(list->items, list->count, sizeof(*list->items), compare_keys);
		put_names(keys, by, with_sums, out);
		if (out->size - start <= budget || !list->count)
			return;
		if (!with_sums)
			list->count = data_fitting(list->count, out->size - start, budget);
		out->size = start;
	}
}

void key_lists_put(struct key_lists *keys, const struct analysis_result *result, size_t end,
		   struct buffer *out)
{
	json_open(out, "names");
	/* The files come last, since they refer to the others. */
	for (enum dimension by = BY_FILE + 1; by < DIMENSION_COUNT; by++)
		put_list(keys, result, by, OTHER_NAMES_BUDGET, out);
	put_list(keys, result, BY_FILE, end - MIN(end, out->size), out);
	buffer_putc(out, '}');
}

void key_lists_deinit(struct key_lists *keys)
{
	for (size_t by = 0; by < DIMENSION_COUNT; by++)
		free(keys->lists[by].items);
}
