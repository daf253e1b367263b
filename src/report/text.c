#include "report/text.h"

#include "analyze/rows.h"
#include "analyze/wording.h"
#include "base/clock.h"
#include "report/diagnosis.h"
#include "report/errnos.h"
#include "report/hangs.h"
#include "report/table.h"
#include "report/text_account.h"
#include "report/text_findings.h"
#include "report/untimed.h"

enum {
	DEFAULT_ROWS = 15,
	INTERVAL_ROWS = 5,
	/* A blank line, a heading, three rows, two notes, and the shell's prompt. */
	TABLE_LINES_MIN = 8,
};

static void put_traffic(struct buffer *out, const struct counters *counters)
{
	buffer_puts(out, counted(counters->calls, "call").text);
	if (counters->bytes_read)
		buffer_printf(out, ", %s read", show_size((uint64_t)counters->bytes_read).text);
	if (counters->bytes_written)
		buffer_printf(out, ", %s written",
			      show_size((uint64_t)counters->bytes_written).text);
}

static void put_activity(struct page *page, const struct analysis_result *result,
			 enum activity activity, const char *lead, const char *what)
{
	const struct counters *counters = &result->activities[activity];
	AUTO_BUFFER struct buffer traffic = {0};

	if (!counters->calls && activity != ACTIVITY_FILE)
		return;
	if (activity == ACTIVITY_FILE)
		put_traffic(&traffic, counters);
	else
		buffer_puts(&traffic, counted(counters->calls, "call").text);
	page_say(page, PLAIN, lead, "%6s  %s%s%s",
		 result->untimed
			 ? "-"
			 : (counters->calls ? show_latency((uint64_t)counters->time) : show_time(0))
				   .text,
		 buffer_string(&traffic), what,
		 counters->time > result->run_time ? "; calls overlap" : "");
}

static void put_wall_time(struct page *page, const struct analysis_result *result)
{
	AUTO_BUFFER struct buffer line = {0};

	if (result->runs > 1)
		buffer_printf(&line, "%s lasting %s in all, ",
			      counted((int64_t)result->runs, "run").text,
			      show_time(result->run_time).text);
	buffer_puts(&line, counted((int64_t)result->processes, "process").text);
	if (result->threads > result->processes)
		buffer_printf(&line, ", %s", counted((int64_t)result->threads, "thread").text);
	if (ending_is_failure(&result->ending))
		buffer_printf(&line, "; %s %s", result->ending.signal ? "killed by" : "exit status",
			      show_ending(&result->ending).text);
	page_say(page, PLAIN, "Wall time ", "%6s  %s",
		 result->untimed && !result->wall ? "-" : show_time(result->wall).text,
		 buffer_string(&line));
}

static void put_queue(struct page *page, const struct queue_depth *queue)
{
	static const char levels[] = "123456789#";
	size_t group = queue->count / MIN(page->width - 14, 64) + 1;
	AUTO_BUFFER struct buffer chart = {0};
	int64_t sum = 0;
	uint32_t most = 1;

	for (size_t i = 0; i < queue->count; i++) {
		add_saturating(&sum, queue->slices[i].depth_sum);
		most = MAX(most, queue->slices[i].max);
	}
	for (size_t i = 0; i < queue->count; i += group) {
		uint64_t depth = 0;

		for (size_t j = i; j < MIN(i + group, queue->count); j++)
			depth = MAX(depth, queue->slices[j].max);
		buffer_putc(&chart, depth ? levels[(depth * 10 - 1) / most] : '.');
	}
	page_say(page, PLAIN, "Queue     ",
		 "%s, depth %.1f on average; peak in each %s, in tenths of # = %u:",
		 counted(queue->requests, "async request").text,
		 (double)sum / (double)queue->requests,
		 show_time(queue->step * (int64_t)group).text, most);
	page_say(page, PLAIN, "          ", "%s", buffer_string(&chart));
}

static void put_details(struct page *page, const struct analysis_result *result)
{
	put_activity(page, result, ACTIVITY_WAIT, "Streams   ", " on pipes, sockets and terminals");
	put_activity(page, result, ACTIVITY_STARTUP, "Start-up  ",
		     " of the loader and the runtime");
	if (result->activities[ACTIVITY_OTHER].time > result->run_time / 100)
		put_activity(page, result, ACTIVITY_OTHER, "Other     ", " on no known file");
	put_storage(page, result);
	put_failures(page, result);
}

static void put_summary(struct page *page, const struct analysis_result *result, bool brief)
{
	page_title(page, result->command ? result->command : "");
	put_diagnosis(page, result);
	if (!put_hangs_lead(page, result))
		page_say(page, STRONG, "Verdict   ", "%s", result->verdict);
	put_wall_time(page, result);
	if (!result->untimed)
		put_account(page, result);
	put_activity(page, result, ACTIVITY_FILE, "File I/O  ", "");
	if (!brief)
		put_details(page, result);
	if (result->noise)
		page_say(page, FAINT, "          ",
			 "busy machine, so times are high: calls without I/O took %s",
			 show_time(result->noise).text);
	if (result->queue.requests)
		put_queue(page, &result->queue);
	for (size_t i = 0; i < result->warning_count; i++)
		page_say(page, ALERT, "Warning   ", "%s", result->warnings[i]);
}

/* The table of a report, with what follows it. */
static void put_body(struct page *page, const struct analysis_result *result,
		     const struct report_style *style, size_t rows)
{
	put_rows(page, result, style, rows);
	if (style->by == BY_SITE && !result->has_stacks)
		page_say(page, FAINT, "", "The trace has no stacks: record with -k.");
	if (style->overview || !result->finding_count)
		return;
	buffer_putc(page->out, '\n');
	if (page->height)
		page_say(page, ALERT, "", "%s, the first %s: see the report without --by",
			 counted((int64_t)result->finding_count, "finding").text,
			 result->findings[0].id);
	else
		put_findings(page, result, style->limit, SIZE_MAX);
}

/* False if it should fit the screen and does not. `brief` leaves out the summary's details. */
static bool try_report(struct page *page, const struct analysis_result *result,
		       const struct report_style *style, bool brief)
{
	size_t start = page->out->size;
	bool fits = page->height && !style->limit;
	size_t rows = style->limit ? style->limit : style->overview ? DEFAULT_ROWS : SIZE_MAX;

	put_summary(page, result, brief);
	put_hangs(page, result, brief);
	if (style->overview && !style->processes && !brief && result->wall)
		put_longest_steps(page, result);
	buffer_putc(page->out, '\n');
	if (style->processes) {
		put_tree(page, result, style->limit);
		return true;
	}
	if (result->untimed) {
		put_untimed(page, result, style, rows);
		return true;
	}
	if (style->overview) {
		size_t taken = page_lines_since(page, start) + TABLE_LINES_MIN;

		put_findings(page, result, style->limit,
			     fits ? MAX(page->height, taken) - taken : SIZE_MAX);
		buffer_putc(page->out, '\n');
	}

	size_t body = page->out->size;

	/* How many lines a row takes shows only when the table is laid out. */
	for (rows = fits ? MIN(rows, page->height) : rows;; rows--) {
		put_body(page, result, style, rows);
		if (!fits || page_lines_since(page, start) < page->height)
			return true;
		if (rows == 1)
			return false;
		page->out->size = body;
	}
}

void put_report(struct page *page, const struct analysis_result *result,
		const struct report_style *style)
{
	size_t start = page->out->size;

	if (try_report(page, result, style, false))
		return;
	page->out->size = start;
	try_report(page, result, style, true);
}

void put_interval(struct page *page, const struct analysis_result *result,
		  const struct report_style *style, int64_t start, int64_t local_start)
{
	AUTO_BUFFER struct buffer traffic = {0};
	time_t seconds = local_start / SECOND + (local_start % SECOND + start) / SECOND;
	char time_of_day[sizeof("23:59:59")];
	int decimals = style->interval % SECOND ? 3 : 0;

	strftime(time_of_day, sizeof(time_of_day), "%T", gmtime(&seconds));
	put_traffic(&traffic, &result->totals.counters);
	page_say(page, STRONG, "", "[%s, %.*f s to %.*f s] %s; file I/O %s", time_of_day, decimals,
		 (double)start / SECOND, decimals, (double)(start + style->interval) / SECOND,
		 buffer_string(&traffic), show_time(result->activities[ACTIVITY_FILE].time).text);
	put_rows(page, result, style, style->limit ? style->limit : INTERVAL_ROWS);
	buffer_putc(page->out, '\n');
}
