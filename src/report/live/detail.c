#include "report/live/detail.h"

#include <inttypes.h>

#include "analyze/access.h"
#include "analyze/wording.h"
#include "base/clock.h"
#include "base/match.h"
#include "report/errnos.h"
#include "report/live/cells.h"
#include "report/live/grid.h"
#include "report/text_account.h"
#include "report/text_findings.h"

struct shown_call {
	const struct recent_origin *origin;
	const struct recent_call *call;
};

/* The latest first. */
struct shown_calls {
	struct shown_call calls[RECENT_CALLS];
	size_t count;
	const struct stack *stacks[RECENT_CALLS];
	size_t stack_count;
};

static bool is_on(const struct recent_origin *origin, const struct text *path)
{
	return text_equal(origin->path, path) || text_equal(origin->target, path);
}

static bool is_of_process(const struct recent_origin *origin, const struct row *row)
{
	const char *host = origin->run->merged ? origin->run->host : NULL;
	AUTO_FREE char *start =
		xasprintf("%s%s%d ", host ? host : "", host ? ":" : "", (pid_t)origin->key.pid);

	return has_prefix(row->key->data, start);
}

static bool is_of_finding(const struct recent_origin *origin, const struct call_site *site,
			  const struct finding *finding)
{
	AUTO_BUFFER struct buffer label = {0};

	if (!finding->site)
		return finding->path && is_on(origin, finding->path);
	frame_put_label(&label, finding->site, true);
	return (!finding->path || finding->files > 1 || is_on(origin, finding->path)) &&
	       (strcmp(buffer_string(&label), site->row.key->data) == 0 ||
		strcmp(label.data, site->culprit_label->data) == 0);
}

static bool belongs(struct live_snapshot *snapshot, const struct recent_origin *origin,
		    const struct live_item *item, enum live_tab tab)
{
	if (item->finding)
		return is_of_finding(origin, sites_get(&snapshot->sites, origin->stack),
				     item->finding);
	if (tab == TAB_FILES)
		return is_on(origin, item->row->key);
	if (tab == TAB_PEERS)
		return live_snapshot_peer(snapshot, origin->path) == item->row ||
		       live_snapshot_peer(snapshot, origin->target) == item->row;
	if (tab == TAB_PROCESSES)
		return is_of_process(origin, item->row);
	return text_equal(sites_get(&snapshot->sites, origin->stack)->row.key, item->row->key);
}

/* A call that is still blocked comes before all that have ended. */
static int64_t recency(const struct recent_call *call)
{
	return bounded(call->ts) + (call->pending ? 2 * VALUE_MAX : bounded(call->time));
}

static void offer(struct shown_calls *shown, struct shown_call offered)
{
	size_t place = shown->count;

	for (; place && recency(shown->calls[place - 1].call) < recency(offered.call); place--)
		if (place < RECENT_CALLS)
			shown->calls[place] = shown->calls[place - 1];
	if (place < RECENT_CALLS)
		shown->calls[place] = offered;
	shown->count = MIN(shown->count + 1, (size_t)RECENT_CALLS);
}

static struct shown number_stack(struct shown_calls *shown, const struct stack *stack)
{
	size_t index = 0;

	if (!stack)
		return (struct shown){""};
	while (index < shown->stack_count && shown->stacks[index] != stack)
		index++;
	shown->stacks[index] = stack;
	shown->stack_count = MAX(shown->stack_count, index + 1);
	return show_count(index + 1);
}

static struct shown show_clock(const struct run *run, int64_t ts)
{
	int64_t time = bounded(ts) - bounded(run->shift) + run->start % SECOND;
	time_t seconds = run->start / SECOND + run->utc_offset + time / SECOND;
	struct shown shown;
	size_t length = strftime(shown.text, sizeof(shown.text), "%T", gmtime(&seconds));

	snprintf(shown.text + length, sizeof(shown.text) - length, ".%03d",
		 (int)(bounded(time) % SECOND / MILLISECOND));
	return shown;
}

static struct shown show_result(const struct recent_call *call)
{
	struct shown shown = {"?"};

	if (call->pending)
		return (struct shown){"blocked"};
	if (call->error)
		return errno_label(call->error);
	if (call->returned)
		snprintf(shown.text, sizeof(shown.text),
			 call->ret > UINT32_MAX && call->offset < 0 ? "%#" PRIx64 : "%" PRId64,
			 call->ret);
	return shown;
}

static void put_calls(struct page *page, const struct live_snapshot *snapshot,
		      struct shown_calls *shown, enum live_tab tab)
{
	bool one_file = tab == TAB_FILES;

	buffer_printf(page->out, STYLE_STRONG "%-12s %7s %-10s %8s %7s %5s  %s\n", "STARTED",
		      "THREAD", "CALL", "RESULT", "TIME", "STACK", one_file ? "OFFSET" : "FILE");
	for (size_t i = 0; i < shown->count; i++) {
		const struct recent_origin *origin = shown->calls[i].origin;
		const struct recent_call *call = shown->calls[i].call;
		int64_t time = call->pending ? snapshot->now - bounded(call->ts) : call->time;
		size_t start = page->out->size;

		buffer_printf(page->out, "%-12s %7d ", show_clock(origin->run, call->ts).text,
			      call->tid);

		size_t used = cells_put_name(page->out, call->row->name, page->width);

		buffer_printf(page->out, "%*s %8s %7s %5s  ", 10 - (int)MIN(used, 10U), "",
			      show_result(call).text,
			      time < 0 ? "?" : show_latency((uint64_t)time).text,
			      number_stack(shown, origin->stack).text);
		used = MIN(page->out->size - start, page->width);
		if (one_file && call->offset >= 0 && !origin->target)
			buffer_puts(page->out, show_count((uint64_t)call->offset).text);
		if (!one_file && origin->path)
			cells_put_name(page->out, path_from(page->cwd, origin->path->data),
				       page->width - used);
		buffer_putc(page->out, '\n');
	}
}

static void put_stack(struct page *page, const struct late_names *names, const struct stack *stack,
		      size_t number)
{
	buffer_printf(page->out, "\n" STYLE_STRONG "Stack %zu\n", number);
	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = late_names_resolve(names, &stack->frames[i]);
		AUTO_BUFFER struct buffer label = {0};

		frame_put_label(&label, frame, true);
		buffer_puts(page->out, frame->flags & (FRAME_RUNTIME | FRAME_LOADER) ? STYLE_FAINT
					       "  "
										     : "  ");
		cells_put_name(page->out, buffer_string(&label), page->width - 2);
		buffer_putc(page->out, '\n');
	}
	if (stack->truncated)
		buffer_puts(page->out, "  ...\n");
}

static void put_figures(struct page *page, const struct live_item *item)
{
	const struct row_details *details = item->row->details;
	AUTO_BUFFER struct buffer name = {0};
	AUTO_BUFFER struct buffer figures = {0};
	AUTO_BUFFER struct buffer errors = {0};

	live_item_put_name(&name, item, NULL);
	page_say(page, STRONG, "", "%s", buffer_string(&name));
	for (enum live_column column = 0; column < LIVE_NAME; column++) {
		struct shown figure = live_item_show(item, column, 0);

		if (figure.text[0])
			buffer_printf(&figures, "%s%s %s", figures.size ? ", " : "",
				      live_heading(column, false), figure.text);
	}
	page_say(page, PLAIN, "Whole run ", "%s", buffer_string(&figures));
	for (size_t i = 0; details && i < details->errno_count; i++)
		buffer_printf(&errors, "%s%s %s", i ? ", " : "",
			      show_count((uint64_t)details->errnos[i].count).text,
			      errno_label(details->errnos[i].error).text);
	if (errors.size)
		page_say(page, PLAIN, "Failed    ", "%s", buffer_string(&errors));
	if (details && details->replies.total)
		page_say(page, PLAIN, "Replies   ", "%s, P50 %s, MAX %s",
			 show_count(details->replies.total).text,
			 show_latency(histogram_percentile(&details->replies, 50)).text,
			 show_latency(details->replies.max).text);
}

void live_put_detail(struct page *page, struct live_snapshot *snapshot,
		     const struct live_state *state)
{
	struct shown_calls shown = {0};
	struct live_item item;

	if (!live_item_find(&item, snapshot, state->query.tab, state->chosen))
		return page_say(page, PLAIN, "", "This row is no longer in the table.");
	if (item.finding)
		put_finding(page, "", item.finding, true);
	else
		put_figures(page, &item);
	for (const struct recent_origin *origin = snapshot->history->recent.origins; origin;
	     origin = origin->hh.next) {
		if (!belongs(snapshot, origin, &item, state->query.tab))
			continue;
		for (size_t i = 0; i < MIN(origin->count, (uint64_t)RECENT_CALLS); i++)
			offer(&shown, (struct shown_call){origin, &origin->calls[i]});
	}
	buffer_putc(page->out, '\n');
	if (!shown.count)
		return page_say(page, PLAIN, "", "None of its calls is among the recent ones.");
	put_calls(page, snapshot, &shown, state->query.tab);
	for (size_t i = 0; i < shown.stack_count; i++)
		put_stack(page, &snapshot->sites.names, shown.stacks[i], i + 1);
	if (!snapshot->result->has_stacks)
		page_say(page, FAINT, "", "This run has no stacks.");
}
