#include "report/page.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <utf8proc.h>

#include "base/color.h"
#include "base/escape.h"

enum { FILE_WIDTH = 100, WIDTH_MIN = 40, NAME_WIDTH_MIN = 20, GUTTER = 2 };

struct page page_for(struct output *output, bool always_color, bool never_color)
{
	struct page page = {.out = &output->buffer, .width = FILE_WIDTH, .color = always_color};
	struct winsize size = {0};

	if (!output->is_terminal)
		return page;
	if (ioctl(output->fd, TIOCGWINSZ, &size) < 0 || !size.ws_col || !size.ws_row)
		size = (struct winsize){.ws_row = 24, .ws_col = 80};
	page.width = MAX(size.ws_col, WIDTH_MIN);
	page.height = size.ws_row;
	page.color |= !never_color && output_takes_color(output);
	return page;
}

static void put_emphasized(struct page *page, enum emphasis emphasis, const char *text, size_t size)
{
	static const char *const codes[] = {"", "\033[1m", "\033[2m", "\033[1;33m"};

	if (page->color)
		buffer_puts(page->out, codes[emphasis]);
	buffer_put(page->out, text, size);
	if (page->color && emphasis != PLAIN)
		buffer_puts(page->out, "\033[0m");
}

/* Returns the columns that the first character takes, and moves past it. */
static size_t take_character(const char **text)
{
	int32_t code;
	ssize_t length = utf8proc_iterate((const uint8_t *)*text, -1, &code);

	*text += MAX(length, (ssize_t)1);
	return length > 0 ? (size_t)utf8proc_charwidth(code) : 1;
}

static size_t cells_of(const char *text)
{
	size_t cells = 0;

	while (*text)
		cells += take_character(&text);
	return cells;
}

/* The length of the longest start of `text` that fits. */
static size_t fitting(const char *text, size_t cells)
{
	const char *next = text;
	size_t length = 0;

	for (size_t used = 0; *next && (used += take_character(&next)) <= cells;)
		length = (size_t)(next - text);
	return length;
}

static const char *escaped(struct buffer *buffer, const char *text)
{
	escape_terminal(buffer, text, strlen(text));
	return buffer_string(buffer);
}

/* Breaks at a space. A longer word is split only for a terminal, so that paths stay whole. */
static size_t line_length(const struct page *page, const char *text, size_t cells)
{
	size_t length = fitting(text, cells);
	const char *space = text[length] ? memrchr(text + 1, ' ', length) : NULL;

	if (space)
		return (size_t)(space - text);
	return page->height ? length : length + strcspn(text + length, " ");
}

void page_say(struct page *page, enum emphasis emphasis, const char *lead, const char *format, ...)
{
	AUTO_BUFFER struct buffer raw = {0};
	AUTO_BUFFER struct buffer safe = {0};
	size_t indent = strlen(lead);
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&raw, format, arguments);
	va_end(arguments);
	put_emphasized(page, emphasis == PLAIN ? STRONG : emphasis, lead, indent);
	for (const char *text = escaped(&safe, buffer_string(&raw));;) {
		size_t length = line_length(page, text, page->width - indent);

		put_emphasized(page, emphasis, text, length);
		buffer_putc(page->out, '\n');
		text += length + strspn(text + length, " ");
		if (!*text)
			return;
		buffer_printf(page->out, "%*s", (int)indent, "");
	}
}

void page_title(struct page *page, const char *title)
{
	AUTO_BUFFER struct buffer safe = {0};
	const char *text = escaped(&safe, title);
	size_t cells = page->height ? page->width : 4 * page->width;
	bool cut = text[fitting(text, cells)];

	put_emphasized(page, STRONG, text, fitting(text, cut ? cells - 3 : cells));
	buffer_puts(page->out, cut ? "...\n" : "\n");
}

size_t page_lines_since(const struct page *page, size_t start)
{
	size_t lines = 0;

	for (size_t i = start; i < page->out->size; i++)
		lines += page->out->data[i] == '\n';
	return lines;
}

struct table_line *table_add(struct table *table, const char *name)
{
	GROW(table->lines, table->capacity, table->count + 1);
	table->lines[table->count].name = xstrdup(name);
	return &table->lines[table->count++];
}

void table_note(struct table *table, const char *format, ...)
{
	AUTO_BUFFER struct buffer note = {0};
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&note, format, arguments);
	va_end(arguments);
	table_add(table, buffer_string(&note))->is_note = true;
}

void table_set(struct table_line *line, size_t column, const char *text)
{
	snprintf(line->cells[column], sizeof(line->cells[column]), "%s", text);
}

/* A path that is too long is cut at its start, since its end tells more. */
static void put_name(struct page *page, const char *name, size_t cells)
{
	AUTO_BUFFER struct buffer safe = {0};
	const char *text = escaped(&safe, name);

	if (page->height && text[fitting(text, cells)]) {
		for (size_t left = cells_of(text); *text && left + 3 > cells;)
			left -= take_character(&text);
		buffer_puts(page->out, "...");
	}
	buffer_printf(page->out, "%s\n", text);
}

struct table_layout {
	size_t widths[TABLE_MAX_COLUMNS];
	size_t total;
	bool stacked; /* a narrow terminal gets each name on a line above its figures */
};

static struct table_layout lay_out(const struct page *page, const struct table *table)
{
	struct table_layout layout = {0};

	for (size_t column = 0; column < TABLE_MAX_COLUMNS && table->headings[column]; column++) {
		size_t width = 0;

		for (size_t i = 0; i < table->count; i++)
			width = MAX(width, strlen(table->lines[i].cells[column]));
		if (!width)
			continue;
		layout.widths[column] = MAX(width, strlen(table->headings[column]));
		layout.total += layout.widths[column] + GUTTER;
	}
	layout.stacked = page->height && layout.total + NAME_WIDTH_MIN > page->width;
	/* What still does not fit is left out, from the right. */
	for (size_t column = TABLE_MAX_COLUMNS;
	     page->height && layout.total > page->width + GUTTER;)
		if (layout.widths[--column]) {
			layout.total -= layout.widths[column] + GUTTER;
			layout.widths[column] = 0;
		}
	return layout;
}

static void put_cells(struct buffer *out, const struct table_layout *layout,
		      const char *const *cells)
{
	const char *gap = "";

	for (size_t column = 0; column < TABLE_MAX_COLUMNS; column++) {
		if (!layout->widths[column])
			continue;
		buffer_printf(out, "%s%*s", gap, (int)layout->widths[column],
			      cells[column][0] ? cells[column] : "-");
		gap = "  ";
	}
}

static void put_line(struct page *page, const struct table_layout *layout,
		     const struct table_line *line)
{
	const char *cells[TABLE_MAX_COLUMNS];

	for (size_t column = 0; column < TABLE_MAX_COLUMNS; column++)
		cells[column] = line->cells[column];
	if (layout->stacked)
		put_name(page, line->name, page->width);
	put_cells(page->out, layout, cells);
	buffer_puts(page->out, layout->stacked ? "\n" : "  ");
	if (!layout->stacked)
		put_name(page, line->name, page->width - layout->total);
}

void page_put_table(struct page *page, struct table *table)
{
	struct table_layout layout = lay_out(page, table);
	AUTO_BUFFER struct buffer heading = {0};

	if (layout.total) {
		put_cells(&heading, &layout, table->headings);
		if (!layout.stacked)
			buffer_printf(&heading, "  %s", table->name_heading);
		put_emphasized(page, STRONG, heading.data, heading.size);
		buffer_putc(page->out, '\n');
	}
	for (size_t i = 0; i < table->count; i++) {
		if (table->lines[i].is_note)
			page_say(page, FAINT, "", "%s", table->lines[i].name);
		else
			put_line(page, &layout, &table->lines[i]);
		free(table->lines[i].name);
	}
	free(TAKE(table->lines));
	table->count = table->capacity = 0;
}
