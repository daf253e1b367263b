#include "report/live/layout.h"

#include "analyze/wording.h"
#include "report/live/cells.h"
#include "report/live/detail.h"
#include "report/live/grid.h"
#include "report/text_account.h"

/* The account keeps its height, so that the table does not jump as the verdict changes. */
enum { ACCOUNT_LINES = 5, ACCOUNT_NEEDS_HEIGHT = 16, PAGE_WIDTH_MIN = 40 };

static const char *const quitting[] = {
	[LIVE_COMMAND] = "leave the command to finish, and then print the report",
	[LIVE_ATTACHED] = "detach, and print the report",
	[LIVE_SAVED] = "print the report",
	[LIVE_GROWING] = "stop following, and print the report",
};

static void put_help(struct buffer *out, enum live_source source)
{
	static const char *const keys[][2] = {
		{"1 to 5", "files, peers, processes, sites, findings; also Tab, Left, Right"},
		{"Up, Down", "choose a row, or scroll; also j, k, PgUp, PgDn, Home, End"},
		{"Enter", "open the row to its recent calls and stacks"},
		{"Esc", "go back, or clear the filter"},
		{"s, S", "sort by the next or the previous column"},
		{"r", "reverse the order"},
		{"/", "filter by name"},
		{"w", "switch between the last seconds and the whole run"},
		{"p, Space", "pause the screen; the program and the tracing go on"},
		{"Ctrl-L", "draw the screen again"},
		{"?", "this list"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		buffer_printf(out, STYLE_STRONG " %-10s" STYLE_PLAIN "%s\n", keys[i][0],
			      keys[i][1]);
	buffer_printf(out, STYLE_STRONG " %-10s" STYLE_PLAIN "%s\n", "q", quitting[source]);
}

/* Copies `count` lines from line `first` on, and makes up the number with empty ones. */
static void put_lines(struct buffer *out, struct buffer *text, int64_t first, int count)
{
	const char *line = buffer_string(text);

	for (int64_t i = 0; i < first + count; i++) {
		size_t length = strcspn(line, "\n");

		if (i >= first) {
			buffer_put(out, line, length);
			buffer_putc(out, '\n');
		}
		line += length + (line[length] != '\0');
	}
}

static void put_title(struct buffer *out, const struct live_snapshot *snapshot,
		      const struct live_state *state)
{
	const char *phase = snapshot->source == LIVE_SAVED ? "reading" : "running";
	AUTO_FREE char *status =
		xasprintf("  %s %s ",
			  state->paused	    ? "paused at"
			  : snapshot->ended ? "ended after"
					    : phase,
			  show_time(snapshot->ended ? snapshot->result->wall : snapshot->now).text);
	size_t room = (size_t)MAX(state->width - (int)strlen(status), 0);
	AUTO_FREE char *title = xasprintf(" iotrace  %s", snapshot->result->command ?: "");

	buffer_puts(out, STYLE_REVERSE);
	room -= cells_put(out, title, strlen(title), room);
	buffer_printf(out, "%*s%s\n", (int)room, "", status);
}

static void put_traffic(struct page *page, const struct live_snapshot *snapshot, bool whole_run)
{
	const struct live_period *period = whole_run ? &snapshot->whole : &snapshot->last;
	const struct counters *totals = &period->totals;

	if (whole_run)
		page_say(page, PLAIN, "Whole run ", "%s, %s read, %s written",
			 counted(totals->calls, "call").text,
			 show_size((uint64_t)totals->bytes_read).text,
			 show_size((uint64_t)totals->bytes_written).text);
	else
		page_say(page, PLAIN, "Now       ", "%s calls/s, %s/s read, %s/s written",
			 show_count(live_rate(totals->calls, period->length)).text,
			 show_size(live_rate(totals->bytes_read, period->length)).text,
			 show_size(live_rate(totals->bytes_written, period->length)).text);
}

static void put_warnings(struct page *page, const struct analysis_result *result)
{
	for (size_t i = 0; i < result->warning_count; i++)
		page_say(page, ALERT, "Warning   ", "%s", result->warnings[i]);
}

/* What does not fit here is on the help page. A warning always has a line. */
static void put_overview(struct buffer *out, struct page *page,
			 const struct live_snapshot *snapshot, const struct live_state *state)
{
	const struct analysis_result *result = snapshot->result;
	int lines = state->height < ACCOUNT_NEEDS_HEIGHT ? 1 : ACCOUNT_LINES;

	put_traffic(page, snapshot, state->query.whole_run);
	put_account(page, result);
	if (result->verdict)
		page_say(page, STRONG, "Verdict   ", "%s", result->verdict);
	put_lines(out, page->out, 0, lines - (result->warning_count > 0));
	page->out->size = 0;
	if (!result->warning_count)
		return;
	buffer_puts(out, STYLE_ALERT);
	if (result->warning_count > 1)
		buffer_printf(out, "%zu warnings, all under ?: ", result->warning_count);
	else
		buffer_puts(out, "Warning   ");
	cells_put(out, result->warnings[0], strlen(result->warnings[0]), page->width);
	buffer_putc(out, '\n');
}

static void put_tabs(struct buffer *out, const struct live_snapshot *snapshot,
		     const struct live_query *query)
{
	static const char *const names[TAB_COUNT] = {"Files", "Peers", "Processes", "Sites",
						     "Findings"};

	for (enum live_tab tab = 0; tab < TAB_COUNT; tab++) {
		buffer_printf(out, "%s %d %s ", tab == query->tab ? STYLE_REVERSE : "",
			      (int)tab + 1, names[tab]);
		if (tab == TAB_FINDINGS && snapshot->result->finding_count)
			buffer_printf(out, "%s(%zu) ", tab == query->tab ? "" : STYLE_ALERT,
				      snapshot->result->finding_count);
		buffer_puts(out, STYLE_PLAIN);
	}
	if (live_period_of(snapshot, query) == &snapshot->whole)
		buffer_puts(out, "  whole run\n");
	else
		buffer_printf(out, "  last %s\n", show_time(snapshot->last.length).text);
}

static void put_keys(struct buffer *out, const struct live_listing *listing,
		     const struct live_state *state, bool more)
{
	const char *filter = state->query.filter;

	if (state->page != PAGE_TABLE) {
		buffer_printf(out, STYLE_FAINT "%sEsc back  p pause  ? keys  q quit",
			      more ? "Down more  " : "");
		return;
	}
	if (state->typing || *filter) {
		buffer_puts(out, STYLE_STRONG "Filter: ");
		cells_put(out, filter, strlen(filter), SIZE_MAX);
		buffer_puts(out, state->typing ? "_  " : "  ");
	}
	buffer_printf(out, STYLE_FAINT "%s  %s", counted((int64_t)listing->count, "row").text,
		      state->typing ? "Enter keep  Esc clear"
		      : *filter
			      ? "Esc clear  ? keys  q quit"
			      : "Enter open  s sort  / filter  w period  p pause  ? keys  q quit");
}

void live_put_screen(struct buffer *out, struct live_snapshot *snapshot,
		     struct live_listing *listing, struct live_state *state)
{
	AUTO_BUFFER struct buffer text = {0};
	struct page screen = {.out = out};
	struct page page = {.out = &text,
			    .width = (size_t)MAX(state->width, PAGE_WIDTH_MIN),
			    .height = (size_t)state->height,
			    .color = true,
			    .cwd = snapshot->result->cwd};

	state->final = snapshot->ended;
	put_title(out, snapshot, state);
	if (state->page == PAGE_TABLE) {
		put_overview(out, &page, snapshot, state);
		put_tabs(out, snapshot, &state->query);
	}
	state->body_height = MAX(state->height - (int)page_lines_since(&screen, 0) - 1, 1);
	if (state->page == PAGE_TABLE) {
		live_listing_update(listing, snapshot, &state->query);
		live_put_grid(&text, snapshot, listing, state);
	} else if (state->page == PAGE_ROW) {
		live_put_detail(&page, snapshot, state);
	} else {
		put_help(&text, snapshot->source);
		buffer_putc(&text, '\n');
		put_warnings(&page, snapshot->result);
	}

	int64_t hidden = (int64_t)page_lines_since(&page, 0) - state->body_height;

	state->scroll = MAX(MIN(state->scroll, hidden), 0);
	put_lines(out, &text, state->scroll, state->body_height);
	put_keys(out, listing, state, state->scroll < hidden);
}
