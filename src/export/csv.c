/* CSV by RFC 4180: one row per call. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/output.h"
#include "export/gaps.h"
#include "export/row.h"

struct csv_sink {
	struct sink sink;
	struct output output;
	struct export_options options;
	struct export_row row;
	struct late_names names;
	uint64_t gaps;
	bool has_header;
};

static void put_header(struct buffer *out)
{
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		buffer_puts(out, i ? "," : "");
		buffer_puts(out, columns[i].name);
	}
	buffer_puts(out, "\r\n");
}

/*
 * A spreadsheet runs such a cell as a formula, some after trimming it. A text that starts
 * with an apostrophe gets one more too, so that taking one off always gives the original.
 */
static bool needs_apostrophe(const char *text, size_t size)
{
	size_t at = 0;

	while (at < size && (text[at] == ' ' || text[at] == '\n'))
		at++;
	return at < size && strchr("=+-@\t\r'", text[at]);
}

/* Some locales' spreadsheets split at a semicolon or tab, which would start a new cell. */
static bool needs_quotes(const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == ',' || text[i] == '"' || text[i] == ';' || (uint8_t)text[i] < ' ')
			return true;
	}
	return !size;
}

static void put_text(struct buffer *out, const char *text, size_t size)
{
	bool quoted = needs_quotes(text, size);
	char *next = buffer_reserve(out, 2 * size + 3);

	if (quoted)
		*next++ = '"';
	if (needs_apostrophe(text, size))
		*next++ = '\'';
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '"')
			*next++ = '"';
		*next++ = text[i];
	}
	if (quoted)
		*next++ = '"';
	out->size = (size_t)(next - out->data);
}

static void put_cell(struct csv_sink *csv, enum column_id column)
{
	const struct row_cell *cell = &csv->row.cells[column];
	struct buffer *out = &csv->output.buffer;

	if (columns[column].type == TYPE_INTEGER) {
		buffer_put_int(out, cell->number);
	} else if (csv->output.is_terminal) {
		AUTO_BUFFER struct buffer safe = {0};

		escape_terminal(&safe, cell_text(&csv->row, column), cell->size);
		put_text(out, safe.data, safe.size);
	} else {
		put_text(out, cell_text(&csv->row, column), cell->size);
	}
}

static void put_call(struct csv_sink *csv, const struct event *event)
{
	row_set_call(&csv->row, event, &csv->options);
	row_add_stack(&csv->row, event->stack, &csv->names);
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (i)
			buffer_putc(&csv->output.buffer, ',');
		if (csv->row.cells[i].filled)
			put_cell(csv, i);
	}
	buffer_puts(&csv->output.buffer, "\r\n");
}

static int csv_write(struct sink *sink, const struct event *event)
{
	struct csv_sink *csv = container_of(sink, struct csv_sink, sink);

	if (output_start(&csv->output) < 0)
		return -1;
	if (!csv->has_header)
		put_header(&csv->output.buffer);
	csv->has_header = true;
	if (event->type == EVENT_CALL)
		put_call(csv, event);
	else if (event->type == EVENT_NAME)
		late_names_add(&csv->names, &event->name);
	else if (event->type == EVENT_GAP)
		gap_mention(&csv->gaps, csv->output.name, &event->gap);
	return output_commit(&csv->output);
}

static int csv_flush(struct sink *sink, UNUSED enum flush_reason reason)
{
	return output_flush(&container_of(sink, struct csv_sink, sink)->output);
}

static int csv_finish(struct sink *sink)
{
	AUTO_FREE struct csv_sink *csv = container_of(sink, struct csv_sink, sink);

	gap_mention_rest(csv->gaps, csv->output.name);
	row_deinit(&csv->row);
	late_names_deinit(&csv->names);
	return output_close(&csv->output);
}

static bool holds_at(int fd, off_t offset, const char *expected, size_t size)
{
	AUTO_FREE char *found = xmalloc(size);

	return pread(fd, found, size, offset) == (ssize_t)size && !memcmp(found, expected, size);
}

/* Rows may only follow whole rows with the same columns. */
static int check_existing(struct csv_sink *csv)
{
	const char *name = csv->output.name;
	AUTO_CLOSE int fd = open(name, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER struct buffer header = {0};
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fail("cannot append to %s: %m; choose another file with -o", name);
	if (!status.st_size)
		return 0;
	put_header(&header);
	if (!holds_at(fd, 0, header.data, header.size))
		return fail(
			"cannot append to %s: it has other columns; choose another file with -o",
			name);
	if (!holds_at(fd, status.st_size - 1, "\n", 1))
		return fail("cannot append to %s: its last row is cut short; remove that row",
			    name);
	csv->has_header = true;
	return 0;
}

struct sink *csv_sink_open(const struct destination *to, const struct export_options *options)
{
	AUTO_FREE struct csv_sink *csv = NEW(struct csv_sink);

	csv->sink = (struct sink){.write = csv_write, .flush = csv_flush, .finish = csv_finish};
	csv->options = *options;
	if (output_open(&csv->output, to->name, to->append ? OUTPUT_APPEND : 0) < 0)
		return NULL;
	if (to->append && csv->output.is_file && check_existing(csv) < 0) {
		output_close(&csv->output);
		return NULL;
	}
	return &TAKE(csv)->sink;
}
