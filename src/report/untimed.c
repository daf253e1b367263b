#include "report/untimed.h"

#include <ctype.h>

#include "analyze/wording.h"

enum untimed_column { TIME, CALLS, ERRORS, READ, WRITTEN };

static void add_row(struct table *table, const char *name, const struct counters *counters)
{
	struct table_line *line = table_add(table, name);

	table_set(line, TIME, "-");
	table_set(line, CALLS, show_count((uint64_t)counters->calls).text);
	if (counters->errors)
		table_set(line, ERRORS, show_count((uint64_t)counters->errors).text);
	if (counters->bytes_read)
		table_set(line, READ, show_size((uint64_t)counters->bytes_read).text);
	if (counters->bytes_written)
		table_set(line, WRITTEN, show_size((uint64_t)counters->bytes_written).text);
}

void put_untimed(struct page *page, const struct analysis_result *result,
		 const struct report_style *style, size_t limit)
{
	const struct row_list *rows = &result->rows[style->by];
	AUTO_FREE char *heading = xstrdup(dimension_name(style->by));
	struct table table = {.headings = {"TIME", "CALLS", "ERRORS", "READ", "WRITTEN"},
			      .name_heading = heading};

	for (size_t i = 0; i < MIN(result->finding_count, limit); i++) {
		const struct finding *finding = &result->findings[i];

		page_say(page, ALERT, "", "%zu. %s, from %s", i + 1, finding->id, finding->where);
		page_say(page, PLAIN, "   ", "%s", finding->evidence);
		page_say(page, PLAIN, "   Fix: ", "%s", finding->advice);
	}
	if (!result->finding_count)
		page_say(page, PLAIN, "", "No findings.");
	buffer_putc(page->out, '\n');
	for (char *letter = heading; *letter; letter++)
		*letter = (char)toupper(*letter);
	for (size_t i = 0; i < MIN(rows->count, limit); i++)
		add_row(&table, path_from(page->cwd, rows->items[i]->key->data),
			&rows->items[i]->counters);
	if (rows->count > limit)
		table_note(&table, "... and %s more", show_count(rows->count - limit).text);
	page_put_table(page, &table);
}
