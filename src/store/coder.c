/* Sets up, resets and frees a block's columns and tables. */
#include "store/coder.h"

static void coded_stacks_clear(struct coded_stacks *table)
{
	for (size_t i = 0; table->stacks && i < table->stack_count; i++)
		stack_unref(TAKE(table->stacks[i]));
	if (table->frames)
		memset(table->frames, 0, table->frame_count * sizeof(*table->frames));
	HASH_RELEASE(table->known_frames, free);
	text_table_clear(&table->symbols);
	table->stack_count = 0;
	table->frame_count = 0;
}

static void coded_stacks_deinit(struct coded_stacks *table)
{
	coded_stacks_clear(table);
	text_table_deinit(&table->symbols);
	free(table->frames);
	free(table->stacks);
	free(table->serials);
}

static void code_count(struct coder *coder, size_t *count)
{
	uint64_t coded = code_number(coder, COLUMN_STACKS, *count);

	if (require(coder, coded >= *count && coded <= LIMIT_DEFINITIONS))
		*count = coded;
}

/* Codes what a block says of the definitions before it. */
static void code_epoch(struct coder *coder, bool new_epoch)
{
	struct coded_stacks *table = &coder->stacks;
	uint32_t epoch = code_number(coder, COLUMN_STACKS, table->epoch + new_epoch);

	if (epoch != table->epoch)
		coded_stacks_clear(table);
	table->epoch = epoch;
	code_count(coder, &table->symbols.count);
	code_count(coder, &table->frame_count);
	code_count(coder, &table->stack_count);
	if (coder->writing)
		return;
	GROW(table->symbols.texts, table->symbols.capacity, table->symbols.count);
	GROW(table->frames, table->frame_capacity, table->frame_count);
	GROW(table->stacks, table->stack_capacity, table->stack_count);
}

void coder_init(struct coder *coder, struct schema *schema)
{
	*coder = (struct coder){.writing = !schema, .schema = schema};
	if (coder->writing) {
		coder->file_serials = xcalloc(SERIAL_SLOTS, sizeof(struct serial_slot));
		coder->stacks.serials = xcalloc(SERIAL_SLOTS, sizeof(struct serial_slot));
	}
}

static void forget_block(struct coder *coder)
{
	for (size_t i = 0; i < coder->file_count; i++)
		file_unref(coder->files[i].file);
	coder->file_count = 0;
	coder->row_count = 0;
	memset(coder->row_numbers, 0, sizeof(coder->row_numbers));
	text_table_clear(&coder->texts);
	text_unref(coder->last.last_path);
	coder->last = (struct guesses){0};
	coder->failed = false;
	coder->block++;
}

void coder_deinit(struct coder *coder)
{
	stack_unref(TAKE(coder->fact_stack));
	forget_block(coder);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		buffer_deinit(&coder->out[i]);
	for (size_t i = 0; i < ARRAY_SIZE(coder->built); i++)
		buffer_deinit(&coder->built[i]);
	buffer_deinit(&coder->string);
	text_table_deinit(&coder->texts);
	coded_stacks_deinit(&coder->stacks);
	free(coder->files);
	free(coder->file_serials);
	free(coder->rows);
	free(coder->structs);
	free(coder->inner_fds);
	*coder = (struct coder){.runs = coder->runs};
}

void coder_start_block(struct coder *coder, bool new_epoch)
{
	forget_block(coder);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		coder->out[i].size = 0;
	code_epoch(coder, new_epoch);
}

size_t coder_block_size(const struct coder *coder)
{
	size_t size = 0;

#pragma GCC unroll 32
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		size += coder->out[i].size;
	return size;
}

void coder_put_sizes(const struct coder *coder, struct buffer *out)
{
	number_put(out, COLUMN_COUNT);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		number_put(out, coder->out[i].size);
}

bool coder_load_block(struct coder *coder, const struct buffer *contents)
{
	struct cursor in = cursor_over(contents->data, contents->size);
	uint64_t count = cursor_varint(&in);
	uint64_t sizes[COLUMN_COUNT] = {0};

	forget_block(coder);
	/* Columns that a later version adds come last, and are left unread. */
	for (uint64_t i = 0; i < count && !in.failed; i++) {
		uint64_t size = cursor_varint(&in);

		if (i < COLUMN_COUNT)
			sizes[i] = size;
	}
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		coder->in[i] = cursor_over(cursor_bytes(&in, sizes[i]), sizes[i]);
	if (require(coder, !in.failed))
		code_epoch(coder, false);
	return !coder->failed;
}

bool weigh(struct coder *coder, struct text_table *table, size_t size)
{
	if (!require(coder, size <= LIMIT_STRING))
		return false;
	table->weight += DEFINITION_WEIGHT + size;
	return require(coder, table->weight <= LIMIT_MEMORY);
}

static uint32_t *text_slot(const struct text_table *table, const struct text *text)
{
	for (size_t i = text->hash;; i++) {
		uint32_t *slot = &table->slots[i & (table->slot_count - 1)];

		if (!*slot || text_equal(table->texts[*slot - 1], text))
			return slot;
	}
}

/* The text's number; or 0, and then the next text to be added takes its slot. */
static uint32_t intern(struct text_table *table, const struct text *text)
{
	if (table->count * 2 >= table->slot_count) {
		table->slot_count = MAX(table->slot_count * 4, (size_t)64);
		free(table->slots);
		table->slots = xcalloc(table->slot_count, sizeof(*table->slots));
		for (size_t i = 0; i < table->count; i++)
			*text_slot(table, table->texts[i]) = i + 1;
	}

	uint32_t *slot = text_slot(table, text);
	uint32_t number = *slot;

	if (!number)
		*slot = table->count + 1;
	return number;
}

bool text_table_own(const struct text_table *table, struct text **text)
{
	if (!*text)
		return true;

	uint32_t number = table->slots ? *text_slot(table, *text) : 0;

	if (number)
		*text = table->texts[number - 1];
	return number;
}

static struct text *define_text(struct coder *coder, struct text_table *table, struct text *text)
{
	uint64_t size = code_number(coder, COLUMN_TEXTS, text ? text->size : 0);
	const void *data = code_bytes(coder, COLUMN_TEXTS, text ? text->data : "", size);

	if (!weigh(coder, table, size) && !coder->writing)
		return NULL;
	GROW(table->texts, table->capacity, table->count + 1);
	return table->texts[table->count++] = text ? text_ref(text) : text_new(data, size);
}

struct text *code_text(struct coder *coder, struct text_table *table, enum block_column column,
		       struct text *text)
{
	if (!coder->writing)
		text = NULL;

	uint64_t reference = text ? REFERENCE_NEW + intern(table, text) : REFERENCE_NONE;

	CODE_NUMBER(coder, column, reference);
	if (reference == REFERENCE_NEW)
		return define_text(coder, table, text);
	if (reference == REFERENCE_NONE ||
	    !require(coder, reference - REFERENCE_OLD < table->count))
		return NULL;
	return table->texts[reference - REFERENCE_OLD];
}

void text_table_clear(struct text_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		text_release(&table->texts[i]);
	if (table->slots)
		memset(table->slots, 0, table->slot_count * sizeof(*table->slots));
	table->count = 0;
	table->weight = 0;
}

void text_table_deinit(struct text_table *table)
{
	text_table_clear(table);
	free(table->texts);
	free(table->slots);
	*table = (struct text_table){0};
}
