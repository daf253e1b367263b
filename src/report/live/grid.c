#include "report/live/grid.h"

#include "report/live/cells.h"

enum { NAME_ROOM = 28, GAP = 2 };

struct live_grid {
	const struct live_query *query;
	const struct live_item *items; /* those on the screen */
	size_t count;
	int64_t period;	       /* that the rates are of; 0 for totals */
	int widths[LIVE_NAME]; /* 0 for a column that is left out */
	int name_width;
};

const char *live_heading(enum live_column column, bool rates)
{
	static const char *const headings[LIVE_NAME][2] = {
		{"TIME", "TIME"},	{"CALLS", "CALLS/s"}, {"READ", "READ/s"},
		{"WRITTEN", "WRITE/s"}, {"ERRORS", "ERRORS"}, {"P50", "P50"},
		{"P99", "P99"},		{"MAX", "MAX"},
	};

	return headings[column][rates];
}

/* A narrow screen loses columns in this order, but not the one that is sorted by. */
static void choose_widths(struct live_grid *grid, int width)
{
	static const enum live_column dispensable[] = {
		LIVE_MAX, LIVE_P50, LIVE_ERRORS, LIVE_P99, LIVE_READ, LIVE_WRITTEN, LIVE_CALLS};
	enum live_column end = grid->query->tab == TAB_FINDINGS ? LIVE_READ : LIVE_NAME;

	grid->name_width = width - 1;
	for (enum live_column column = 0; column < end; column++) {
		/* Room for the usual figure, so that the columns hold still. */
		size_t most = MAX(strlen(live_heading(column, grid->period)), strlen("999 ms"));

		for (size_t i = 0; i < grid->count; i++) {
			struct shown figure = live_item_show(&grid->items[i], column, grid->period);

			most = MAX(most, strlen(figure.text));
		}
		grid->widths[column] = (int)most + GAP;
		grid->name_width -= grid->widths[column];
	}
	for (size_t i = 0; i < ARRAY_SIZE(dispensable) && grid->name_width < NAME_ROOM; i++) {
		if (dispensable[i] == grid->query->sort)
			continue;
		grid->name_width += grid->widths[dispensable[i]];
		grid->widths[dispensable[i]] = 0;
	}
}

/* The sorted column has a mark after its heading. */
static void put_headings(struct buffer *out, const struct live_grid *grid)
{
	static const char *const names[TAB_COUNT] = {"FILE", "PEER", "PROCESS", "SITE", "FINDING"};
	const struct live_query *query = grid->query;
	char mark = query->reversed != (query->sort == LIVE_NAME) ? '^' : 'v';

	buffer_puts(out, STYLE_STRONG " ");
	for (enum live_column column = 0; column < LIVE_NAME; column++)
		if (grid->widths[column])
			buffer_printf(out, "%*s%c ", grid->widths[column] - GAP,
				      live_heading(column, grid->period),
				      column == query->sort ? mark : ' ');
	buffer_printf(out, "%s%c\n", names[query->tab], query->sort == LIVE_NAME ? mark : ' ');
}

static void put_item(struct buffer *out, const struct live_grid *grid, const struct live_item *item,
		     const char *cwd, bool chosen)
{
	AUTO_BUFFER struct buffer name = {0};
	bool aside =
		item->row && grid->query->tab == TAB_FILES && item->row->activity != ACTIVITY_FILE;

	buffer_puts(out, chosen ? STYLE_REVERSE ">" : aside ? STYLE_FAINT " " : " ");
	for (enum live_column column = 0; column < LIVE_NAME; column++)
		if (grid->widths[column])
			buffer_printf(out, "%*s%*s", grid->widths[column] - GAP,
				      live_item_show(item, column, grid->period).text, GAP, "");
	live_item_put_name(&name, item, cwd);
	if (item->row)
		cells_put_name(out, buffer_string(&name), (size_t)MAX(grid->name_width, 0));
	else
		cells_put(out, name.data, name.size, (size_t)MAX(grid->name_width, 0));
	buffer_putc(out, '\n');
}

static const char *why_empty(const struct live_query *query)
{
	if (query->filter[0])
		return "No row matches the filter. Esc clears it.";
	if (query->tab == TAB_FINDINGS)
		return "No findings.";
	return query->whole_run ? "No calls."
				: "No calls in the last seconds. w shows the whole run.";
}

void live_put_grid(struct buffer *out, const struct live_snapshot *snapshot,
		   const struct live_listing *listing, struct live_state *state)
{
	const struct live_period *period = live_period_of(snapshot, &state->query);
	int64_t room = MAX(state->body_height - 1, 1), count = (int64_t)listing->count;

	state->cursor = MAX(MIN(state->cursor, count - 1), 0);
	state->top = MAX(MIN(MIN(state->top, state->cursor), count - room), 0);
	state->top = MAX(state->top, state->cursor - room + 1);
	state->chosen = count ? live_item_id(&listing->items[state->cursor], state->query.tab) : 0;

	struct live_grid grid = {
		.query = &state->query,
		.items = listing->items + state->top,
		.count = (size_t)MIN(room, count - state->top),
		.period = period == &snapshot->last ? MAX(period->length, 1) : 0,
	};

	choose_widths(&grid, state->width);
	put_headings(out, &grid);
	for (size_t i = 0; i < grid.count; i++)
		put_item(out, &grid, &grid.items[i], snapshot->result->cwd,
			 state->top + (int64_t)i == state->cursor);
	if (!count)
		buffer_printf(out, " %s\n", why_empty(&state->query));
}
