#include "analyze/rows.h"

#include "base/hash.h"
#include "base/kernel.h"

/* With 100,000 files every link of a chain is a cache miss, so the table grows early. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

enum { MANY_FAULTS = 1000 };

struct keyed_row {
	UT_hash_handle hh;
	void *attachment;
	struct row row;
};

static void counters_add(struct counters *counters, const struct sample *sample)
{
	counters->calls++;
	counters->errors += sample->failed;
	add_saturating(&counters->time, sample->time);
	if (sample->activity == ACTIVITY_WAIT)
		add_saturating(&counters->wait_time, sample->time);
	counters->reads += sample->reads;
	counters->writes += sample->writes;
	counters->opens += sample->opens;
	counters->syncs += sample->syncs;
	counters->placed += sample->placed;
	counters->sequential += sample->sequential;
	if (sample->reads && sample->bytes > 0)
		add_saturating(&counters->bytes_read, sample->bytes);
	if (sample->writes && sample->bytes > 0)
		add_saturating(&counters->bytes_written, sample->bytes);
	add_saturating(&counters->disk_read, sample->disk_read);
	if (sample->mapped) {
		counters->maps++;
		add_saturating(&counters->bytes_mapped, sample->mapped);
	}
}

void counters_merge(struct counters *into, const struct counters *from)
{
	into->calls += from->calls;
	into->errors += from->errors;
	into->reads += from->reads;
	into->writes += from->writes;
	into->opens += from->opens;
	into->syncs += from->syncs;
	into->maps += from->maps;
	into->placed += from->placed;
	into->sequential += from->sequential;
	add_saturating(&into->time, from->time);
	add_saturating(&into->wait_time, from->wait_time);
	add_saturating(&into->bytes_read, from->bytes_read);
	add_saturating(&into->bytes_written, from->bytes_written);
	add_saturating(&into->bytes_mapped, from->bytes_mapped);
	add_saturating(&into->disk_read, from->disk_read);
	add_saturating(&into->major_faults, from->major_faults);
}

void row_init(struct row *row, struct text *key)
{
	*row = (struct row){.key = key ? text_ref(key) : text_from(""),
			    .activity = ACTIVITY_STARTUP};
}

struct row_details *row_details(struct row *row)
{
	if (!row->details)
		row->details = NEW(struct row_details);
	return row->details;
}

static void count_errno(struct row_details *details, struct errno_count added)
{
	size_t i = 0;

	while (i < details->errno_count && details->errnos[i].error != added.error)
		i++;
	if (i == details->errno_count)
		details->errnos =
			xreallocarray(details->errnos, ++details->errno_count, sizeof(added));
	else
		added.count += details->errnos[i].count;
	for (; i && details->errnos[i - 1].count < added.count; i--)
		details->errnos[i] = details->errnos[i - 1];
	details->errnos[i] = added;
}

void row_add(struct row *row, const struct sample *sample)
{
	counters_add(&row->counters, sample);
	row->activity = MIN(row->activity, sample->activity);
	if (sample->error > 0 && result_is_errno(-(int64_t)sample->error))
		count_errno(row_details(row), (struct errno_count){sample->error, 1});
	if (sample->timed)
		histogram_add(&row->latency, (uint64_t)sample->time);
	if (sample->bytes > 0)
		histogram_add(&row->sizes, (uint64_t)sample->bytes);
}

void row_merge(struct row *into, const struct row *from)
{
	counters_merge(&into->counters, &from->counters);
	into->activity = MIN(into->activity, from->activity);
	histogram_merge(&into->latency, &from->latency);
	histogram_merge(&into->sizes, &from->sizes);
	if (!from->details)
		return;
	for (size_t i = 0; i < from->details->errno_count; i++)
		count_errno(row_details(into), from->details->errnos[i]);
	histogram_merge(&row_details(into)->replies, &from->details->replies);
}

void row_clear(struct row *row)
{
	text_release(&row->key);
	text_release(&row->fstype);
	text_release(&row->endpoint);
	text_release(&row->comm);
	histogram_deinit(&row->latency);
	histogram_deinit(&row->sizes);
	if (row->details) {
		free(row->details->errnos);
		histogram_deinit(&row->details->replies);
		free(TAKE(row->details));
	}
}

static struct keyed_row *append(struct row_table *table, struct text *key)
{
	struct keyed_row *entry = arena_alloc(&table->arena, sizeof(*entry));

	row_init(&entry->row, key);
	entry->row.latency.arena = entry->row.sizes.arena = &table->arena;
	GROW(table->rows, table->capacity, table->count + 1);
	table->rows[table->count++] = &entry->row;
	return entry;
}

/* The copy has a reference that is never released. */
static struct text *copy_key(struct row_table *table, const struct text *key)
{
	size_t size = sizeof(*key) + key->size + 1;
	struct text *copy = memcpy(arena_alloc(&table->arena, size), key, size);

	copy->references = 1;
	return copy;
}

struct row *row_table_get(struct row_table *table, struct text *key)
{
	struct keyed_row *entry;

	HASH_FIND_BYHASHVALUE(hh, table->index, key->data, key->size, key->hash, entry);
	if (!entry) {
		key = copy_key(table, key);
		entry = append(table, key);
		HASH_ADD_KEYPTR_BYHASHVALUE(hh, table->index, key->data, key->size, key->hash,
					    entry);
	}
	return &entry->row;
}

struct row *row_table_find(const struct row_table *table, const char *key, size_t size)
{
	struct keyed_row *entry;

	HASH_FIND(hh, table->index, key, size, entry);
	return entry ? &entry->row : NULL;
}

struct row *row_table_get_string(struct row_table *table, const char *key, size_t size)
{
	struct row *row = row_table_find(table, key, size);

	if (row)
		return row;

	AUTO_TEXT struct text *text = text_new(key, size);

	return row_table_get(table, text);
}

struct row *row_table_append(struct row_table *table)
{
	return &append(table, NULL)->row;
}

void **row_attachment(struct row *row)
{
	return &container_of(row, struct keyed_row, row)->attachment;
}

/* Only the row of a program has any. */
static int64_t cpu_of(const struct row *row)
{
	return row->details ? row->details->cpu : 0;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left;
	const struct row *b = *(struct row *const *)right;

	if (!a->counters.calls != !b->counters.calls)
		return a->counters.calls ? -1 : 1;
	if (cpu_of(a) != cpu_of(b))
		return cpu_of(a) > cpu_of(b) ? -1 : 1;
	if (a->activity != b->activity)
		return a->activity < b->activity ? -1 : 1;
	/* The time of faults is in no call, and mostly dwarfs that of the file's calls. */
	if (a->counters.major_faults / MANY_FAULTS != b->counters.major_faults / MANY_FAULTS)
		return a->counters.major_faults > b->counters.major_faults ? -1 : 1;
	if (busy_time(&a->counters) != busy_time(&b->counters))
		return busy_time(&a->counters) > busy_time(&b->counters) ? -1 : 1;
	if (a->counters.time != b->counters.time)
		return a->counters.time > b->counters.time ? -1 : 1;
	if (a->counters.calls != b->counters.calls)
		return a->counters.calls > b->counters.calls ? -1 : 1;
	return strcmp(a->key->data, b->key->data);
}

void rows_sort(struct row_list rows)
{
	if (rows.count)
		qsort(rows.items, rows.count, sizeof(*rows.items), compare_rows);
}

struct row_list row_table_sort(struct row_table *table)
{
	struct row_list list = {.items = table->rows};

	rows_sort((struct row_list){table->rows, table->count});
	while (list.count < table->count && table->rows[list.count]->counters.calls)
		list.count++;
	return list;
}

void row_table_deinit(struct row_table *table)
{
	HASH_CLEAR(hh, table->index);
	for (size_t i = 0; i < table->count; i++)
		row_clear(table->rows[i]);
	arena_deinit(&table->arena);
	free(table->rows);
	*table = (struct row_table){0};
}
