#include "report/errnos.h"
#include "report/html/data.h"
#include "report/html/sections.h"

struct cell_writer {
	const struct key_lists *keys;
	struct flame_places *flame;
	struct buffer codes, actors; /* lists, which grow as cells refer to them */
	int64_t code_count, actor_count;
};

static void put_place(struct buffer *out, const struct key_lists *keys, enum dimension by,
		      const struct row *row)
{
	data_number(out, row ? key_lists_find(keys, by, row) : NOT_LISTED);
}

static int64_t place_code(struct cell_writer *writer, struct cell_code *code)
{
	const struct cell_code_key *key = &code->key;
	struct buffer *out = &writer->codes;
	bool is_whole = key->comm && (code->stack || !key->stack_serial);

	if (code->place != NONE)
		return code->place;
	data_open(out, '[');
	put_place(out, writer->keys, BY_SITE, key->site ? &key->site->row : NULL);
	put_place(out, writer->keys, BY_CALL, key->call);
	data_number(out, is_whole ? flame_find(writer->flame, key->comm->key, code->stack,
					       key->call->key)
				  : 0);
	buffer_putc(out, ']');
	return code->place = writer->code_count++;
}

static int64_t place_actor(struct cell_writer *writer, struct cell_actor *actor)
{
	struct buffer *out = &writer->actors;

	if (actor->place != NONE)
		return actor->place;
	data_open(out, '[');
	put_place(out, writer->keys, BY_PROCESS, actor->key.process);
	put_place(out, writer->keys, BY_THREAD, actor->key.thread);
	put_place(out, writer->keys, BY_PROGRAM, actor->key.program);
	put_place(out, writer->keys, BY_TAG, actor->key.tag);
	buffer_putc(out, ']');
	return actor->place = writer->actor_count++;
}

static void put_buckets(const struct histogram *histogram, struct buffer *out)
{
	data_open(out, '[');
	if (histogram->total) {
		data_number(out, (int64_t)histogram->min);
		data_number(out, (int64_t)histogram->max);
	}
	for (unsigned i = 0; i < histogram->length; i++) {
		if (!histogram->counts[i])
			continue;
		data_number(out, histogram->first + i);
		data_number(out, histogram->counts[i]);
	}
	buffer_putc(out, ']');
}

/* Most cells hold one call, and end after its time or its bytes: see PackedCell in data.js. */
static void put_cell(struct cell_writer *writer, const struct cell *cell, struct buffer *out)
{
	const struct cell_key *key = &cell->key;
	bool has_more = key->target || key->first != key->last;
	bool is_plain = cell->calls == 1 && cell->latency.total && !has_more;
	int64_t numbers[] = {
		key->files_folded ? NOT_LISTED : key_lists_find(writer->keys, BY_FILE, key->file),
		place_code(writer, key->code),
		place_actor(writer, key->actor),
		key->first,
		cell->time,
		key->traits,
		key->error,
		cell->read,
		cell->written,
		cell->placed,
		cell->sequential,
	};
	size_t count = ARRAY_SIZE(numbers);

	while (is_plain && count && !numbers[count - 1])
		count--;
	data_open(out, '[');
	for (size_t i = 0; i < count; i++)
		data_number(out, numbers[i]);
	if (!is_plain) {
		data_number(out, cell->calls);
		put_buckets(&cell->latency, out);
		put_buckets(&cell->sizes, out);
	}
	if (has_more) {
		data_number(out, key_lists_find(writer->keys, BY_FILE, key->target));
		data_number(out, cell->start);
		data_number(out, cell->end);
	}
	buffer_putc(out, ']');
}

static void put_list(struct buffer *out, const char *key, struct buffer *list)
{
	buffer_put(data_key(out, key), list->data, list->size);
	buffer_putc(out, ']');
	buffer_deinit(list);
}

static void put_cells(struct cells *cells, struct cell_writer writer, struct buffer *out)
{
	for (struct cell_code *code = cells->codes; code; code = code->hh.next)
		code->place = NONE;
	for (struct cell_actor *actor = cells->actors; actor; actor = actor->hh.next)
		actor->place = NONE;
	buffer_putc(&writer.codes, '[');
	buffer_putc(&writer.actors, '[');
	data_open(data_key(out, "cells"), '[');
	for (const struct cell *cell = cells->table; cell; cell = cell->hh.next)
		put_cell(&writer, cell, out);
	buffer_putc(out, ']');
	put_list(out, "codes", &writer.codes);
	put_list(out, "actors", &writer.actors);
}

void errnos_put(const struct analysis_result *result, struct buffer *out)
{
	const struct row_details *details = result->totals.details;

	data_open(data_key(out, "errnos"), '[');
	for (size_t i = 0; details && i < details->errno_count; i++) {
		data_open(out, '[');
		data_number(out, details->errnos[i].error);
		data_string(out, errno_label(details->errnos[i].error).text);
		buffer_putc(out, ']');
	}
	buffer_putc(out, ']');
}

void sums_put(struct cells *cells, const struct key_lists *keys, struct flame_places *flame,
	      struct buffer *out)
{
	struct cell_writer writer = {.keys = keys, .flame = flame};
	size_t start = out->size, budget = PAGE_BUDGET - MIN(start, (size_t)PAGE_BUDGET);

	for (;;) {
		size_t count = HASH_COUNT(cells->table);

		put_cells(cells, writer, out);
		if (out->size - start <= budget)
			return;
		cells_fold(cells, data_fitting(count, out->size - start, budget));
		out->size = start;
		/* Only a made-up trace has so many kinds of calls. The page says what is missing.
		 */
		if (HASH_COUNT(cells->table) == count) {
			put_cells(&(struct cells){0}, writer, out);
			return;
		}
	}
}
