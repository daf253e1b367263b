/* A comparison as text and as JSON. */
#include <stdio.h>

#include "report/comparison.h"

#include "analyze/gates.h"
#include "analyze/wording.h"
#include "base/json.h"
#include "report/json.h"
#include "report/parting.h"
#include "report/text_findings.h"

enum { DEFAULT_CHANGES = 10 };

static const char *const side_names[SIDE_COUNT] = {"before", "after"};

static void put_totals(struct page *page, const struct comparison *comparison)
{
	static const struct {
		enum metric metric;
		const char *label;
	} lines[] = {
		{METRIC_WALL, "wall time"},  {METRIC_TIME, "I/O time"},
		{METRIC_WAIT, "waiting"},    {METRIC_CALLS, "calls"},
		{METRIC_ERRORS, "errors"},   {METRIC_SYNCS, "syncs"},
		{METRIC_BYTES_READ, "read"}, {METRIC_BYTES_WRITTEN, "written"},
	};
	struct table table = {.headings = {"BEFORE", "AFTER", "CHANGE"}, .name_heading = "TOTAL"};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		enum metric metric = lines[i].metric;
		int64_t before = metric_value(metric, comparison->results[BEFORE]);
		int64_t after = metric_value(metric, comparison->results[AFTER]);

		if (!before && !after)
			continue;

		struct table_line *line = table_add(&table, lines[i].label);

		table_set(line, 0, metric_show(metric, before).text);
		table_set(line, 1, metric_show(metric, after).text);
		table_set(line, 2, show_change(before, after).text);
	}
	page_put_table(page, &table);
}

static void put_pair(struct page *page, const struct finding_pair *pair, bool same_ending)
{
	const struct finding *before = pair->sides[BEFORE], *after = pair->sides[AFTER];

	if (!after) {
		put_finding(page, same_ending ? "Fixed  " : "Absent ", before, false);
	} else if (!before) {
		put_finding(page, "New    ", after, true);
	} else {
		put_finding(page, "Still  ", after, false);
		page_say(page, FAINT, "       ", "before: %s calls, %s",
			 show_count((uint64_t)before->calls).text, show_time(before->time).text);
	}
}

static void set_change(struct table_line *line, size_t column, enum metric metric, int64_t before,
		       int64_t after)
{
	if (before != after)
		snprintf(line->cells[column], sizeof(line->cells[column]), "%.20s -> %.20s",
			 metric_show(metric, before).text, metric_show(metric, after).text);
}

static void put_changes(struct page *page, const struct change_list *list, const char *heading,
			size_t limit)
{
	struct table table = {.headings = {"TIME", "CALLS", "ERRORS", "READ", "WRITTEN"},
			      .name_heading = heading};

	for (size_t i = 0; i < MIN(list->count, limit); i++) {
		const struct counters *before = &list->items[i].sides[BEFORE];
		const struct counters *after = &list->items[i].sides[AFTER];
		struct table_line *line =
			table_add(&table, path_from(page->cwd, list->items[i].key->data));

		set_change(line, 0, METRIC_TIME, before->time, after->time);
		set_change(line, 1, METRIC_CALLS, before->calls, after->calls);
		set_change(line, 2, METRIC_ERRORS, before->errors, after->errors);
		set_change(line, 3, METRIC_BYTES, before->bytes_read, after->bytes_read);
		set_change(line, 4, METRIC_BYTES, before->bytes_written, after->bytes_written);
	}
	if (list->count > limit)
		table_note(&table, "... and %s more", show_count(list->count - limit).text);
	if (list->count)
		buffer_putc(page->out, '\n');
	page_put_table(page, &table);
}

void comparison_put_text(struct page *page, const struct comparison *comparison, size_t limit)
{
	if (ending_changed(comparison))
		page_say(page, ALERT, "",
			 "The command ended with %s before, and with %s after. The runs may not "
			 "have done the same work, so nothing counts as fixed.",
			 show_ending(&comparison->results[BEFORE]->ending).text,
			 show_ending(&comparison->results[AFTER]->ending).text);
	for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
		const struct analysis_result *result = comparison->results[side];
		AUTO_FREE char *title = xasprintf("%s %s", side == BEFORE ? "Before:" : "After: ",
						  result->command ? result->command : "");

		page_title(page, title);
		for (size_t i = 0; i < result->warning_count; i++)
			page_say(page, ALERT, "Warning ", "%s", result->warnings[i]);
	}
	put_parting(page, comparison);
	buffer_putc(page->out, '\n');
	put_totals(page, comparison);
	buffer_putc(page->out, '\n');
	if (!comparison->finding_count)
		page_say(page, PLAIN, "", "No findings in either.");
	for (size_t i = 0; i < comparison->finding_count; i++)
		put_pair(page, &comparison->findings[i], !ending_changed(comparison));
	if (!comparison->files.count)
		page_say(page, PLAIN, "", "No file's I/O changed.");
	put_changes(page, &comparison->files, "FILE", limit ? limit : DEFAULT_CHANGES);
	put_changes(page, &comparison->sites, "SITE", limit ? limit : DEFAULT_CHANGES);
	if (comparison->results[BEFORE]->has_stacks != comparison->results[AFTER]->has_stacks)
		page_say(page, FAINT, "", "Record both with -k to compare call sites.");
}

static void put_json_changes(struct buffer *out, const char *name, const struct change_list *list,
			     size_t limit)
{
	buffer_printf(out, ",\n\"%s\":[", name);
	for (size_t i = 0; i < list->count && (!limit || i < limit); i++) {
		const struct counter_change *change = &list->items[i];

		buffer_puts(out, i ? ",\n{" : "\n{");
		json_put_key(out, change->key);
		for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
			json_open(out, side_names[side]);
			json_put_counters(out, &change->sides[side]);
			buffer_putc(out, '}');
		}
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}

/* Lists the findings that were there before, after, or both. */
static void put_json_findings(struct buffer *out, const struct comparison *comparison, bool before,
			      bool after)
{
	const char *comma = "\n";

	buffer_putc(out, '[');
	for (size_t i = 0; i < comparison->finding_count; i++) {
		const struct finding_pair *pair = &comparison->findings[i];

		if ((pair->sides[BEFORE] != NULL) != before ||
		    (pair->sides[AFTER] != NULL) != after)
			continue;
		buffer_puts(out, comma);
		json_put_finding(out, pair->sides[after ? AFTER : BEFORE]);
		comma = ",\n";
	}
	buffer_putc(out, ']');
}

static void put_json_sides(struct buffer *out, const char *name,
			   const struct comparison *comparison,
			   void (*put)(struct buffer *, const struct analysis_result *))
{
	buffer_printf(out, ",\n\"%s\":{\"before\":", name);
	put(out, comparison->results[BEFORE]);
	buffer_puts(out, ",\"after\":");
	put(out, comparison->results[AFTER]);
	buffer_putc(out, '}');
}

static void put_json_status(struct buffer *out, const struct analysis_result *result)
{
	const struct ending *ending = &result->ending;

	if (!ending->known)
		buffer_puts(out, "null");
	else if (ending->signal)
		buffer_printf(out, "{\"signal\":%d}", ending->signal);
	else
		buffer_printf(out, "{\"exit\":%d}", ending->status);
}

void comparison_put_json(struct buffer *out, const struct comparison *comparison, size_t limit)
{
	buffer_puts(out, "{\"version\":1");
	put_json_sides(out, "status", comparison, put_json_status);
	json_put_parting(out, comparison);
	put_json_sides(out, "totals", comparison, json_put_totals);
	put_json_sides(out, "warnings", comparison, json_put_warnings);
	buffer_puts(out, ",\n\"findings\":{\"fixed\":");
	if (ending_changed(comparison))
		buffer_puts(out, "[],\"absent\":");
	put_json_findings(out, comparison, true, false);
	buffer_puts(out, ",\"new\":");
	put_json_findings(out, comparison, false, true);
	buffer_puts(out, ",\"remaining\":");
	put_json_findings(out, comparison, true, true);
	buffer_putc(out, '}');
	put_json_changes(out, "files", &comparison->files, limit);
	put_json_changes(out, "sites", &comparison->sites, limit);
	buffer_puts(out, "}\n");
}
