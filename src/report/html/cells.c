#include "report/html/cells.h"

#include "report/html/ranking.h"

/* About 40 MB, and as many as fit on the page. */
enum { MOST_CELLS = 128 * 1000, MOST_STACKS = 32 * 1000 };

static struct cell_code *find_code(struct cells *cells, struct cell_code_key key,
				   struct stack *stack)
{
	struct cell_code *code;

	HASH_FIND(hh, cells->codes, &key, sizeof(key), code);
	if (!code && stack && HASH_COUNT(cells->codes) >= MOST_STACKS) {
		stack = NULL;
		key.stack_serial = UINT64_MAX;
		HASH_FIND(hh, cells->codes, &key, sizeof(key), code);
	}
	if (!code) {
		code = NEW(struct cell_code);
		code->key = key;
		code->stack = stack_ref(stack);
		HASH_ADD(hh, cells->codes, key, sizeof(key), code);
	}
	return code;
}

static struct cell_actor *find_actor(struct cells *cells, struct cell_actor_key key)
{
	struct cell_actor *actor;

	HASH_FIND(hh, cells->actors, &key, sizeof(key), actor);
	if (!actor) {
		actor = NEW(struct cell_actor);
		actor->key = key;
		HASH_ADD(hh, cells->actors, key, sizeof(key), actor);
	}
	return actor;
}

static void free_cell(struct cell *cell)
{
	histogram_deinit(&cell->latency);
	histogram_deinit(&cell->sizes);
	free(cell);
}

static void add_sums(struct cell *into, const struct cell *from)
{
	into->start = MIN(into->start, from->start);
	into->end = MAX(into->end, from->end);
	into->calls += from->calls;
	into->placed += from->placed;
	into->sequential += from->sequential;
	add_saturating(&into->time, from->time);
	add_saturating(&into->read, from->read);
	add_saturating(&into->written, from->written);
	histogram_merge(&into->latency, &from->latency);
	histogram_merge(&into->sizes, &from->sizes);
}

/* Enters a cell whose key has changed. It may join another, and is then freed. */
static void put_back(struct cells *cells, struct cell *cell)
{
	struct cell *same;

	HASH_FIND(hh, cells->table, &cell->key, sizeof(cell->key), same);
	if (!same) {
		HASH_ADD(hh, cells->table, key, sizeof(cell->key), cell);
		return;
	}
	add_sums(same, cell);
	free_cell(cell);
}

void cells_widen(struct cells *cells, unsigned shift)
{
	struct cell *cell = cells->table;

	if (shift == cells->shift)
		return;
	cells->shift = shift;
	HASH_CLEAR(hh, cells->table);
	for (struct cell *next; cell; cell = next) {
		next = cell->hh.next;
		cell->key.first = (uint8_t)(cell->start >> shift);
		cell->key.last = (uint8_t)(cell->end >> shift);
		put_back(cells, cell);
	}
}

/* The cells that were there at the start are taken from the lightest up. */
static void fold_lightest(struct cells *cells, size_t wanted, size_t spared, bool wholly)
{
	size_t count = HASH_COUNT(cells->table), i = 0;
	AUTO_FREE struct cell **list = xcalloc(count + 1, sizeof(*list));
	AUTO_FREE struct ranked *order = xcalloc(count + 1, sizeof(*order));
	double calls = 0, time = 0;

	for (struct cell *cell = cells->table; cell; cell = cell->hh.next) {
		calls += (double)cell->calls;
		time += (double)cell->time;
	}
	for (struct cell *cell = cells->table; cell; cell = cell->hh.next, i++) {
		list[i] = cell;
		order[i].index = i;
		rank_by(&order[i], (double)cell->calls, calls);
		rank_by(&order[i], (double)cell->time, time);
	}
	rank_sort(order, count);
	while (i > spared && HASH_COUNT(cells->table) > wanted) {
		struct cell *cell = list[order[--i].index];
		struct cell_key *key = &cell->key;

		HASH_DEL(cells->table, cell);
		key->files_folded |= key->file || key->target;
		key->file = key->target = NULL;
		key->traits %= TRAIT_DIRECTORY;
		if (wholly) {
			key->code = find_code(
				cells, (struct cell_code_key){.call = key->code->key.call}, NULL);
			key->actor = find_actor(cells, (struct cell_actor_key){0});
		}
		put_back(cells, cell);
	}
}

void cells_fold(struct cells *cells, size_t wanted)
{
	fold_lightest(cells, wanted, wanted / 2, false);
	if (HASH_COUNT(cells->table) > wanted)
		fold_lightest(cells, wanted, 0, true);
	cells->left_by_folding = HASH_COUNT(cells->table);
}

static const struct row *word_of(struct cells *cells, struct text *text, const char *otherwise)
{
	return text && text->size
		       ? row_table_get(&cells->words, text)
		       : row_table_get_string(&cells->words, otherwise, strlen(otherwise));
}

static uint8_t traits_of(const struct access *access)
{
	const struct row *file = access->state ? access->state->key.row : NULL;

	_Static_assert((int)ACTIVITY_COUNT <= (int)TRAIT_DIRECTORY,
		       "the traits follow the activity");
	return (uint8_t)(access->sample.activity |
			 (file && file->kind == KIND_DIR ? TRAIT_DIRECTORY : 0) |
			 (file && !file->fstype ? TRAIT_NO_FSTYPE : 0));
}

static struct cell_key key_of(struct cells *cells, struct attribution *attribution,
			      const struct access *access)
{
	const struct event *event = access->event;
	struct cell_code_key code = {
		.site = access->site,
		.comm = word_of(cells, event->comm, "[unknown]"),
		.call = word_of(cells, NULL, access->call->row->name),
		.stack_serial = event->stack ? event->stack->serial : 0,
	};
	struct cell_actor_key actor = {
		.process = access->process->row,
		.thread = access->thread->row,
		.program = tree_program_row(&attribution->tree, event),
		.tag = word_of(cells, event->tag, "(none)"),
	};

	return (struct cell_key){
		.file = access->state ? access->state->key.row : NULL,
		.target = access->target && access->call->op == OP_COPY ? access->target->key.row
									: NULL,
		.code = find_code(cells, code, event->stack),
		.actor = find_actor(cells, actor),
		.error = access->sample.error,
		.first = (uint8_t)(access->start >> cells->shift),
		.last = (uint8_t)(access->end >> cells->shift),
		.traits = traits_of(access),
	};
}

void cells_add(struct cells *cells, struct attribution *attribution, const struct access *access)
{
	const struct sample *sample = &access->sample;
	struct cell_key key = key_of(cells, attribution, access);
	int64_t bytes = MAX(sample->bytes, 0);
	struct cell *cell;

	if (HASH_COUNT(cells->table) >= MAX((size_t)MOST_CELLS, 2 * cells->left_by_folding))
		cells_fold(cells, MOST_CELLS / 2);
	HASH_FIND(hh, cells->table, &key, sizeof(key), cell);
	if (!cell) {
		cell = NEW(struct cell);
		cell->key = key;
		cell->start = access->start;
		HASH_ADD(hh, cells->table, key, sizeof(key), cell);
	}
	add_sums(cell, &(struct cell){
			       .start = access->start,
			       .end = access->end,
			       .calls = 1,
			       .time = sample->time,
			       .read = sample->reads ? bytes : 0,
			       .written = sample->writes ? bytes : 0,
			       .placed = sample->placed + access->target_placed,
			       .sequential = sample->sequential + access->target_sequential,
		       });
	if (sample->timed)
		histogram_add(&cell->latency, (uint64_t)sample->time);
	if (bytes)
		histogram_add(&cell->sizes, (uint64_t)bytes);
}

static void free_code(struct cell_code *code)
{
	stack_unref(code->stack);
	free(code);
}

void cells_deinit(struct cells *cells)
{
	HASH_RELEASE(cells->table, free_cell);
	HASH_RELEASE(cells->codes, free_code);
	HASH_RELEASE(cells->actors, free);
	row_table_deinit(&cells->words);
}
