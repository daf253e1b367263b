#include "analyze/warnings.h"

#include "analyze/rows.h"
#include "analyze/wording.h"
#include "base/match.h"
#include "event/filter.h"

void warnings_add_gap(struct warnings *warnings, const struct gap_event *gap)
{
	const char *reason = gap->reason ? gap->reason : "calls were lost";
	struct gap_sum *sum = warnings->gaps, *rest = sum + WARNING_MAX_REASONS;

	while (sum < rest && sum->reason && strcmp(sum->reason, reason) != 0)
		sum++;
	if (!sum->reason)
		sum->reason = xstrdup(sum < rest ? reason : "calls were lost for further reasons");
	sum->gaps++;
	add_saturating(&sum->count, MAX(gap->count, 0));
	add_saturating(&sum->dur, MAX(gap->dur, 0));
}

static void add_line(struct warnings *warnings, char *line)
{
	GROW(warnings->lines, warnings->capacity, warnings->count + 1);
	warnings->lines[warnings->count++] = line;
}

static char *word_gap(const struct gap_sum *sum)
{
	AUTO_BUFFER struct buffer line = {0};

	buffer_printf(&line, "%s (%s", sum->reason, counted(sum->gaps, "gap").text);
	if (sum->count)
		buffer_printf(&line, ", %s lost", show_count((uint64_t)sum->count).text);
	if (sum->dur)
		buffer_printf(&line, ", %s", show_time(sum->dur).text);
	return xasprintf("%s)", buffer_string(&line));
}

static void add_gap_line(struct warnings *warnings, const struct gap_sum *sum)
{
	bool is_window = has_prefix(sum->reason, WINDOW_NOT_HELD);

	add_line(warnings, is_window ? xstrdup(sum->reason) : word_gap(sum));
}

static void add_count(struct warnings *warnings, int64_t count, const char *noun, const char *fact)
{
	if (count > 0)
		add_line(warnings, xasprintf("%s %s", counted(count, noun).text, fact));
}

void warnings_conclude(struct warnings *warnings, struct analysis_result *result, bool ended)
{
	while (warnings->count)
		free(warnings->lines[--warnings->count]);
	for (size_t i = 0; i < ARRAY_SIZE(warnings->gaps) && warnings->gaps[i].reason; i++)
		add_gap_line(warnings, &warnings->gaps[i]);
	if (ended)
		add_count(warnings, (int64_t)result->runs - (int64_t)warnings->whole_runs, "trace",
			  "without an end: the last calls may be missing");
	add_count(warnings, warnings->children_left_out, "child process",
		  "left out: record with -f to include them");
	add_count(warnings, warnings->bounded_calls, "call",
		  "seen complete only later: their times are upper bounds");
	add_count(warnings, warnings->injected_calls, "call", "changed or delayed by injection");
	add_count(warnings, warnings->unjudged_calls, "call",
		  "left out of the findings: too many pairs of file and site; narrow it with -P");
	if (warnings->filtered)
		add_line(warnings, xstrdup("a filter left calls out: the figures and findings "
					   "cover only the rest"));
	if (stops_cost_much(&warnings->stops, result->run_time - result->interference))
		add_line(warnings, stops_explain(&warnings->stops));
	result->warnings = warnings->lines;
	result->warning_count = warnings->count;
}

void warnings_deinit(struct warnings *warnings)
{
	for (size_t i = 0; i < ARRAY_SIZE(warnings->gaps); i++)
		free(warnings->gaps[i].reason);
	for (size_t i = 0; i < warnings->count; i++)
		free(warnings->lines[i]);
	free(warnings->lines);
}
