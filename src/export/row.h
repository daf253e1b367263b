/* A call as a row of cells, for every export that has columns. */
#pragma once

#include "export/export.h"

enum column_id {
#define COLUMN(name, type) COLUMN_##name,
#include "export/columns.def"
#undef COLUMN
	COLUMN_COUNT,
};

enum column_type { TYPE_INTEGER, TYPE_TEXT, TYPE_JSON };

struct export_column {
	const char *name;
	enum column_type type;
};

extern const struct export_column columns[COLUMN_COUNT];

struct row_cell {
	bool filled;
	int64_t number;
	size_t start, size; /* of its text: see cell_text() */
};

/* Zero-initialise it. Every text is valid UTF-8 and holds no NUL. */
struct export_row {
	struct row_cell cells[COLUMN_COUNT];
	struct buffer text;
	/* The last `time` up to its fraction, which seldom changes from one call to the next. */
	int64_t second;
	char second_text[32];
};

void row_deinit(struct export_row *row);

/* Empties the row, and fills the cells that every type of event has. */
void row_set_event(struct export_row *row, const struct event *event);
/* The same for a call, with all of its cells but those of the stack. */
void row_set_call(struct export_row *row, const struct event *event,
		  const struct export_options *options);
/* Adds `site` and `via`. */
void row_add_site(struct export_row *row, const struct stack *stack,
		  const struct late_names *names);
/* Adds every cell of the stack. */
void row_add_stack(struct export_row *row, const struct stack *stack,
		   const struct late_names *names);

/* Valid until the row changes. Not NUL-terminated. */
static inline const char *cell_text(const struct export_row *row, enum column_id column)
{
	return row->text.data + row->cells[column].start;
}

/* Appends a probe's arguments as a JSON list. */
void probe_put_args(struct buffer *out, const struct probe_event *probe);

static inline bool column_is_of_stack(enum column_id column)
{
	return column == COLUMN_stack || column == COLUMN_stack_truncated ||
	       column == COLUMN_site || column == COLUMN_via;
}
