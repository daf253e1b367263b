/* Events as rows of an SQLite database. */
#include "base/clock.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/hash.h"
#include "base/output.h"
#include "export/database.h"

enum { RECENT_STACK_COUNT = 4096 };

struct known_run {
	const struct run *run;
	int64_t id;
	UT_hash_handle hh;
};

/* Found by its contents: a long trace defines the same stack many times. */
struct exported_stack {
	int64_t id;
	struct stack *unnamed; /* kept if it has JIT frames, to write it again at the end */
	UT_hash_handle hh;
	char key[];
};

struct recent_stack {
	uint64_t serial;
	int64_t id;
};

struct sqlite_sink {
	struct sink sink;
	struct output output; /* holds the file until the first event */
	struct database database;
	struct export_options options;
	struct export_row row;
	struct late_names names;
	struct known_run *runs;
	struct exported_stack *stacks;
	int64_t last_commit;
	struct recent_stack recent[RECENT_STACK_COUNT];
};

static void bind_cells(struct sqlite_sink *sqlite, const enum column_id *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		bind_cell(&sqlite->database, &sqlite->row, list[i]);
}

#define BIND_CELLS(sqlite, ...)                                                                    \
	bind_cells(sqlite, (enum column_id[]){__VA_ARGS__},                                        \
		   ARRAY_SIZE(((enum column_id[]){__VA_ARGS__})))

static int64_t insert_run(struct sqlite_sink *sqlite, const struct run *run)
{
	struct database *database = &sqlite->database;
	AUTO_BUFFER struct buffer command = {0};

	buffer_putc(&command, '[');
	for (size_t i = 0; run->command && run->command[i]; i++) {
		buffer_puts(&command, i ? "," : "");
		escape_json(&command, run->command[i], strlen(run->command[i]));
	}
	buffer_putc(&command, ']');
	row_set_event(&sqlite->row, &(struct event){.run = run, .ts = run->shift});

	statement_begin(database, INSERT_RUN);
	BIND_CELLS(sqlite, COLUMN_host, COLUMN_rank, COLUMN_time);
	bind_number(database, run->pid);
	bind_string(database, buffer_string(&command));
	bind_string(database, run->cwd);
	bind_string(database, run->kernel);
	bind_string(database, arch_name(run->arch));
	bind_string(database, run->version);
	bind_number(database, run->stop_cost);
	bind_number(database, (run->flags & RUN_FILTERED) != 0);
	return statement_run(database);
}

static int64_t find_run(struct sqlite_sink *sqlite, const struct run *run)
{
	struct known_run *known;

	HASH_FIND_PTR(sqlite->runs, &run, known);
	if (!known) {
		known = NEW(struct known_run);
		known->run = run;
		known->id = insert_run(sqlite, run);
		HASH_ADD_PTR(sqlite->runs, run, known);
	}
	return known->id;
}

/* Replaces the stack with this id, or for NONE adds one. */
static int64_t write_stack(struct sqlite_sink *sqlite, const struct stack *stack, int64_t id)
{
	struct database *database = &sqlite->database;
	CLEANUP(row_deinit) struct export_row row = {0};

	row_add_stack(&row, stack, &sqlite->names);
	statement_begin(database, INSERT_STACK);
	bind_if_known(database, id);
	bind_cell(database, &row, COLUMN_site);
	bind_cell(database, &row, COLUMN_via);
	bind_cell(database, &row, COLUMN_stack_truncated);
	bind_cell(database, &row, COLUMN_stack);
	id = statement_run(database);

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = late_names_resolve(&sqlite->names, &stack->frames[i]);

		statement_begin(database, INSERT_FRAME);
		bind_number(database, id);
		bind_number(database, i);
		bind_text(database, frame->func);
		bind_text(database, frame->file);
		bind_if_known(database, frame->line ? (int64_t)frame->line : NONE);
		bind_text(database, frame->module);
		bind_number(database, (int64_t)frame->addr);
		bind_number(database, (frame->flags & FRAME_INLINED) != 0);
		bind_number(database, (frame->flags & FRAME_JIT) != 0);
		bind_string(database, language_name(frame->lang));
		statement_run(database);
	}
	return id;
}

static void put_key_text(struct buffer *key, const struct text *text)
{
	buffer_puts(key, text ? text->data : "");
	buffer_putc(key, '\0');
}

/* Returns whether a frame may be named later. */
static bool put_stack_key(struct buffer *key, const struct stack *stack)
{
	bool unnamed = false;

	put_key_text(key, stack->via);
	buffer_put_le(key, (uint32_t)stack->site, sizeof(stack->site));
	buffer_put_le(key, stack->truncated, 1);
	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = &stack->frames[i];

		put_key_text(key, frame->func);
		put_key_text(key, frame->file);
		put_key_text(key, frame->module);
		buffer_put_le(key, frame->addr, sizeof(frame->addr));
		buffer_put_le(key, frame->line, sizeof(frame->line));
		buffer_put_le(key, frame->late_id, sizeof(frame->late_id));
		unnamed |= frame->late_id != 0;
	}
	return unnamed;
}

static int64_t intern_stack(struct sqlite_sink *sqlite, struct stack *stack)
{
	AUTO_BUFFER struct buffer key = {0};
	bool unnamed = put_stack_key(&key, stack);
	struct exported_stack *known;

	HASH_FIND(hh, sqlite->stacks, key.data, key.size, known);
	if (!known) {
		known = xcalloc(1, sizeof(*known) + key.size);
		known->id = write_stack(sqlite, stack, NONE);
		known->unnamed = unnamed ? stack_ref(stack) : NULL;
		memcpy(known->key, key.data, key.size);
		HASH_ADD(hh, sqlite->stacks, key, key.size, known);
	}
	return known->id;
}

static int64_t find_stack(struct sqlite_sink *sqlite, struct stack *stack)
{
	if (!stack)
		return NONE;

	struct recent_stack *recent = &sqlite->recent[stack->serial % RECENT_STACK_COUNT];

	if (recent->serial != stack->serial)
		*recent = (struct recent_stack){stack->serial, intern_stack(sqlite, stack)};
	return recent->id;
}

static void insert_call(struct sqlite_sink *sqlite, const struct event *event, int64_t run_id)
{
	struct database *database = &sqlite->database;
	int64_t stack_id = find_stack(sqlite, event->stack);

	row_set_call(&sqlite->row, event, &sqlite->options);
	statement_begin(database, INSERT_CALL);
	bind_number(database, run_id);
	bind_if_known(database, stack_id);
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (!column_is_of_stack(i))
			bind_cell(database, &sqlite->row, i);
	}
	statement_run(database);
}

/* Binds the columns that `probes` and `gaps` both start with. */
static void begin_event(struct sqlite_sink *sqlite, enum statement statement,
			const struct event *event, int64_t run_id)
{
	row_set_event(&sqlite->row, event);
	statement_begin(&sqlite->database, statement);
	bind_number(&sqlite->database, run_id);
	BIND_CELLS(sqlite, COLUMN_ts, COLUMN_time, COLUMN_host, COLUMN_pid, COLUMN_tid);
}

static void insert_probe(struct sqlite_sink *sqlite, const struct event *event, int64_t run_id)
{
	struct database *database = &sqlite->database;
	int64_t stack_id = find_stack(sqlite, event->stack);
	AUTO_BUFFER struct buffer args = {0};

	probe_put_args(&args, &event->probe);
	begin_event(sqlite, INSERT_PROBE, event, run_id);
	BIND_CELLS(sqlite, COLUMN_comm, COLUMN_tag);
	bind_text(database, event->probe.provider);
	bind_text(database, event->probe.name);
	bind_string(database, buffer_string(&args));
	bind_if_known(database, stack_id);
	statement_run(database);
}

static void insert_gap(struct sqlite_sink *sqlite, const struct event *event, int64_t run_id)
{
	struct database *database = &sqlite->database;

	begin_event(sqlite, INSERT_GAP, event, run_id);
	bind_string(database, gap_kind_name(event->gap.kind));
	bind_string(database, event->gap.reason);
	bind_if_known(database, event->gap.count);
	bind_if_known(database, event->gap.dur);
	statement_run(database);
}

static void end_run(struct database *database, const struct end_event *end, int64_t run_id)
{
	statement_begin(database, END_RUN);
	bind_number(database, (int64_t)MIN(end->children_left_out, INT64_MAX));
	bind_number(database, run_id);
	statement_run(database);
}

/*
 * A connection cannot cross a fork, so it is made as late as this. Our own fd is
 * closed first, because closing it later would release SQLite's locks.
 */
static int start(struct sqlite_sink *sqlite)
{
	AUTO_FREE char *name = xstrdup(sqlite->output.name);

	output_start(&sqlite->output);
	return output_close(&sqlite->output) < 0 ? -1 : database_open(&sqlite->database, name);
}

static int sqlite_write(struct sink *sink, const struct event *event)
{
	struct sqlite_sink *sqlite = container_of(sink, struct sqlite_sink, sink);

	if (sqlite->output.name && start(sqlite) < 0)
		return -1;

	int64_t run_id = find_run(sqlite, event->run);

	if (event->type == EVENT_CALL)
		insert_call(sqlite, event, run_id);
	else if (event->type == EVENT_PROBE)
		insert_probe(sqlite, event, run_id);
	else if (event->type == EVENT_GAP)
		insert_gap(sqlite, event, run_id);
	else if (event->type == EVENT_NAME)
		late_names_add(&sqlite->names, &event->name);
	else if (event->type == EVENT_END)
		end_run(&sqlite->database, &event->end, run_id);
	return sqlite->database.failed ? -1 : 0;
}

/* Commits now and then, so that a killed iotrace leaves nearly all of its rows. */
static int sqlite_flush(struct sink *sink, UNUSED enum flush_reason reason)
{
	struct sqlite_sink *sqlite = container_of(sink, struct sqlite_sink, sink);
	int64_t now = clock_now();

	if (!sqlite->database.connection || now - sqlite->last_commit < SECOND)
		return 0;
	sqlite->last_commit = now;
	return database_commit(&sqlite->database);
}

static int sqlite_finish(struct sink *sink)
{
	AUTO_FREE struct sqlite_sink *sqlite = container_of(sink, struct sqlite_sink, sink);

	for (struct exported_stack *known = sqlite->stacks; known; known = known->hh.next) {
		if (known->unnamed)
			write_stack(sqlite, known->unnamed, known->id);
		stack_unref(known->unnamed);
	}
	HASH_RELEASE(sqlite->stacks, free);
	HASH_RELEASE(sqlite->runs, free);
	row_deinit(&sqlite->row);
	late_names_deinit(&sqlite->names);
	return sqlite->output.name ? output_close(&sqlite->output)
				   : database_close(&sqlite->database);
}

static int refuse_stream(void)
{
	return fail("cannot write an SQLite database to a stream or device: name a file with -o");
}

static int open_file(struct output *output, const struct destination *to)
{
	if (!to->name || to->name[0] == '|')
		return refuse_stream();
	if (output_open(output, to->name, to->append ? OUTPUT_APPEND : 0) < 0)
		return -1;

	int result = !output->is_file ? refuse_stream() : to->append ? database_check(to->name) : 0;

	if (result < 0)
		output_close(output);
	return result;
}

struct sink *sqlite_sink_open(const struct destination *to, const struct export_options *options)
{
	if (library_load(&sqlite_library) < 0)
		return NULL;

	AUTO_FREE struct sqlite_sink *sqlite = NEW(struct sqlite_sink);

	if (open_file(&sqlite->output, to) < 0)
		return NULL;
	sqlite->sink = (struct sink){
		.write = sqlite_write, .flush = sqlite_flush, .finish = sqlite_finish};
	sqlite->options = *options;
	return &TAKE(sqlite)->sink;
}
