/* Text for people: wrapped sentences and aligned tables. Everything that it is given is escaped. */
#pragma once

#include "base/output.h"

struct page {
	struct buffer *out;
	size_t width;
	size_t height; /* 0 where it is no terminal: then nothing is cut to fit */
	bool color;
	const char *cwd; /* paths below it are shown relative; may be NULL */
};

struct page page_for(struct output *output, bool always_color, bool never_color);

enum emphasis { PLAIN, STRONG, FAINT, ALERT };

/* One paragraph. Its first line starts with `lead`, and the others are indented as far. */
void page_say(struct page *page, enum emphasis emphasis, const char *lead, const char *format, ...)
	PRINTF_LIKE(4, 5);
/* One line, cut at its end if it does not fit a terminal. */
void page_title(struct page *page, const char *title);
/* The lines written since the buffer had `start` bytes. */
size_t page_lines_since(const struct page *page, size_t start);

enum { TABLE_MAX_COLUMNS = 14, TABLE_CELL_SIZE = 48 };

/* Figures, then a name. Set the headings, and zero the rest. Columns left empty are not shown. */
struct table {
	const char *headings[TABLE_MAX_COLUMNS];
	const char *name_heading;
	struct table_line {
		char cells[TABLE_MAX_COLUMNS][TABLE_CELL_SIZE];
		char *name;
		bool is_note;
	} * lines;
	size_t count, capacity;
};

struct table_line *table_add(struct table *table, const char *name) NEVER_NULL;
/* A line of text between the rows. */
void table_note(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
void table_set(struct table_line *line, size_t column, const char *text);
/* Writes the table, and frees its lines. */
void page_put_table(struct page *page, struct table *table);
