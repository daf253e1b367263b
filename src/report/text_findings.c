#include "report/text_findings.h"

#include <stdio.h>

#include "analyze/rows.h"
#include "analyze/wording.h"

enum { DEFAULT_FINDINGS = 10 };

void put_finding(struct page *page, const char *lead, const struct finding *finding, bool advice)
{
	AUTO_FREE char *indent = xasprintf("%*s", (int)strlen(lead), "");
	AUTO_FREE char *fix = xasprintf("%sFix: ", indent);

	/* A libc function with the name of a system call is not worth naming. */
	bool via = finding->via && !call_by_name(finding->via->data);

	page_say(page, ALERT, lead, "%s, %s, from %s%s%s", finding->id,
		 show_time(finding->time).text, finding->where, via ? " via " : "",
		 via ? finding->via->data : "");
	page_say(page, PLAIN, indent, "%s", finding->evidence);
	if (advice)
		page_say(page, PLAIN, fix, "%s", finding->advice);
}

/*
 * Whether the finding is too small to show in full. It is measured against the costliest habit,
 * not against a wait: one slow call says nothing about what else is worth fixing.
 */
static bool is_minor(const struct analysis_result *result, const struct finding *finding)
{
	const struct finding *costliest = result->findings;

	while (costliest < finding && costliest->is_wait && !finding->is_wait)
		costliest++;
	return finding->time < costliest->time / 50 && !finding->always_shown;
}

static void put_remaining(struct page *page, const struct analysis_result *result,
			  const bool *shown)
{
	AUTO_BUFFER struct buffer ids = {0};
	int64_t count = 0, time = 0;

	for (size_t i = 0; i < result->finding_count; i++) {
		if (shown[i])
			continue;
		count++;
		add_saturating(&time, result->findings[i].time);
		if (!strstr(buffer_string(&ids), result->findings[i].id))
			buffer_printf(&ids, "%s%s", ids.size ? ", " : "", result->findings[i].id);
	}
	if (count)
		page_say(page, FAINT, "", "%s more, %s (%s): see --limit",
			 show_count((uint64_t)count).text, show_time(time).text,
			 buffer_string(&ids));
}

static bool is_unnamed_jit(const struct frame *site)
{
	return site && !site->module && !site->func;
}

void put_findings(struct page *page, const struct analysis_result *result, size_t limit,
		  size_t lines)
{
	AUTO_FREE bool *shown = xcalloc(result->finding_count + 1, sizeof(*shown));
	size_t start = page->out->size, count = 0;

	if (!result->finding_count)
		page_say(page, PLAIN, "", "No findings.");
	for (size_t i = 0; i < result->finding_count && count < (limit ? limit : DEFAULT_FINDINGS);
	     i++) {
		size_t before = page->out->size;
		char lead[24];

		if (!limit && is_minor(result, &result->findings[i]))
			continue;
		snprintf(lead, sizeof(lead), "%zu. ", ++count);
		put_finding(page, lead, &result->findings[i], true);
		if (i && page_lines_since(page, start) >= lines) {
			page->out->size = before;
			break;
		}
		shown[i] = true;
	}
	put_remaining(page, result, shown);
	if (result->finding_count && !result->has_stacks)
		page_say(page, FAINT, "", "Record with -k to see the lines of code.");
	else if (result->finding_count && is_unnamed_jit(result->findings[0].site))
		page_say(page, FAINT, "",
			 "To name JIT code, see iotrace-stacks(7): node --perf-basic-prof.");
}
