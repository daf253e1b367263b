#include "report/html/offsets.h"

#include "base/hash.h"
#include "report/html/data.h"

enum { MOST_FILES = 1024, MOST_SAMPLES = 1024 };

struct offset_sample {
	int64_t ts, offset;
	uint32_t size;
	bool is_write;
};

struct sampled_file {
	struct text *path;
	struct offset_sample *samples;
	size_t capacity;
	uint64_t seen;
	uint64_t heat;	   /* like `seen`, but it decays, so that a newly busy file is kept */
	bool may_be_late;  /* it may have been forgotten before */
	int64_t transfers; /* the full count, from the analysis */
	UT_hash_handle hh;
};

static void free_file(struct sampled_file *file)
{
	text_unref(file->path);
	free(file->samples);
	free(file);
}

static int compare_heat(const struct sampled_file *a, const struct sampled_file *b)
{
	return (a->heat < b->heat) - (a->heat > b->heat);
}

static void forget_quiet_files(struct offsets *offsets)
{
	struct sampled_file *file;
	struct sampled_file *next;
	size_t place = 0;

	HASH_SORT(offsets->files, compare_heat);
	HASH_ITER (hh, offsets->files, file, next) {
		file->heat -= file->heat / 64;
		if (place++ >= MOST_FILES / 2) {
			HASH_DEL(offsets->files, file);
			free_file(file);
		}
	}
	offsets->has_forgotten = true;
}

static struct sampled_file *find_file(const struct offsets *offsets, const struct text *path)
{
	struct sampled_file *file;

	HASH_FIND_BYHASHVALUE(hh, offsets->files, path->data, path->size, path->hash, file);
	return file;
}

static struct sampled_file *add_file(struct offsets *offsets, struct text *path)
{
	struct sampled_file *file = NEW(struct sampled_file);

	if (HASH_COUNT(offsets->files) == MOST_FILES)
		forget_quiet_files(offsets);
	file->path = text_ref(path);
	file->may_be_late = offsets->has_forgotten;
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, offsets->files, path->data, path->size, path->hash, file);
	return file;
}

/* Reservoir sampling. Taking every nth would hide one half of alternating reads and writes. */
static uint64_t choose_slot(struct offsets *offsets, uint64_t seen)
{
	if (seen <= MOST_SAMPLES)
		return seen - 1;
	offsets->random = offsets->random * 6364136223846793005U + 1442695040888963407U;
	return (uint64_t)((unsigned __int128)offsets->random * seen >> 64);
}

static void add_transfer(struct offsets *offsets, const struct event *event,
			 const struct subject *subject, bool is_write)
{
	if (subject->offset < 0 || !subject->file || !subject->file->path)
		return;

	struct sampled_file *file = find_file(offsets, subject->file->path);

	if (!file)
		file = add_file(offsets, subject->file->path);
	file->heat++;

	uint64_t slot = choose_slot(offsets, ++file->seen);

	if (slot >= MOST_SAMPLES)
		return;
	GROW(file->samples, file->capacity, slot + 1);
	file->samples[slot] = (struct offset_sample){
		.ts = MAX(event->ts, 0),
		.offset = subject->offset,
		.size = (uint32_t)MIN(event->call.bytes, UINT32_MAX),
		.is_write = is_write,
	};
}

void offsets_add(struct offsets *offsets, const struct event *event)
{
	const struct call_event *call = &event->call;

	if (event->type != EVENT_CALL || call->bytes <= 0)
		return;
	if (call->op == OP_READ || call->op == OP_WRITE || call->op == OP_COPY)
		add_transfer(offsets, event, &call->source, call->op == OP_WRITE);
	if (call->op == OP_COPY)
		add_transfer(offsets, event, &call->target, true);
}

static void put_file(const struct sampled_file *file, struct buffer *out)
{
	int64_t seen = (int64_t)file->seen;

	data_open(out, '{');
	data_text(data_key(out, "path"), file->path);
	json_int(out, "seen", seen);
	json_int(out, "missed", file->may_be_late ? MAX(file->transfers - seen, 0) : 0);
	data_open(data_key(out, "samples"), '[');
	for (size_t i = 0; i < MIN(file->seen, MOST_SAMPLES); i++) {
		data_open(out, '[');
		data_number(out, file->samples[i].ts);
		data_number(out, file->samples[i].offset);
		data_number(out, file->samples[i].size);
		data_number(out, file->samples[i].is_write);
		buffer_putc(out, ']');
	}
	buffer_putc(out, ']');
	buffer_putc(out, '}');
}

/* Makes `heat` the order on the page: the findings' files, then the program's own, busiest first.
 */
static int64_t rank_files(struct offsets *offsets, const struct analysis_result *result)
{
	const struct row_list *rows = &result->rows[BY_FILE];
	int64_t total = 0;

	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = rows->items[i];
		struct sampled_file *file = find_file(offsets, row->key);

		total += row->counters.placed > 0;
		if (!file)
			continue;
		file->transfers = row->counters.placed;
		file->heat = file->seen | (uint64_t)(row->activity == ACTIVITY_FILE) << 62;
	}
	for (size_t i = 0; i < result->finding_count; i++) {
		const struct text *path = result->findings[i].path;
		struct sampled_file *file = path ? find_file(offsets, path) : NULL;

		if (file)
			file->heat = MAX(file->heat, UINT64_MAX - i);
	}
	HASH_SORT(offsets->files, compare_heat);
	return total;
}

void offsets_put(struct offsets *offsets, const struct analysis_result *result, struct buffer *out)
{
	size_t end = out->size + OFFSETS_BUDGET;

	data_open(out, '{');
	json_int(out, "total", rank_files(offsets, result));
	data_open(data_key(out, "files"), '[');
	for (const struct sampled_file *file = offsets->files; file && out->size < end;
	     file = file->hh.next)
		put_file(file, out);
	buffer_putc(out, ']');
	buffer_putc(out, '}');
}

void offsets_deinit(struct offsets *offsets)
{
	HASH_RELEASE(offsets->files, free_file);
}
