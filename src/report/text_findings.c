#include "report/text_findings.h"

#include <stdio.h>

#include "analyze/rows.h"
#include "analyze/wording.h"
#include "base/clock.h"

enum { DEFAULT_FINDINGS = 10 };

void put_finding(struct page *page, const char *lead, const struct finding *finding, bool advice)
{
	AUTO_FREE char *indent = xasprintf("%*s", (int)strlen(lead), "");
	AUTO_FREE char *fix = xasprintf("%sFix: ", indent);

	/* A libc function with the name of a system call is not worth naming. */
	bool via = finding->via && !call_by_name(finding->via->data);

	/* How much of a wait can be avoided is not known. */
	bool saves = finding->saving && !finding->is_wait;

	page_say(page, ALERT, lead, "%s, %s%s, from %s%s%s", finding->id,
		 show_time(saves ? finding->saving : finding->time).text, saves ? " to save" : "",
		 finding->where, via ? " via " : "", via ? finding->via->data : "");
	page_say(page, PLAIN, indent, "%s", finding->evidence);
	if (advice)
		page_say(page, PLAIN, fix, "%s", finding->advice);
}

/* A shorter run is mostly the start of the program and of tracing, so a share of it says little. */
#define TELLING_RUN_MIN SECOND

/*
 * The saving below which a finding is minor: 1% of the run. Waits that are findings do not count,
 * since one slow call says nothing about what else is worth fixing.
 */
static int64_t minor_limit(const struct analysis_result *result)
{
	int64_t run = MAX(result->wall, result->run_time);

	if (run < TELLING_RUN_MIN)
		return 0;
	run = MAX(run - MAX(result->removed, result->interference), 0);
	for (size_t i = 0; i < result->finding_count; i++)
		if (result->findings[i].is_wait)
			run = MAX(run - result->findings[i].saving, 0);
	return run / 100;
}

static bool is_minor(const struct finding *finding, int64_t limit)
{
	return finding->saving < limit && !finding->always_shown;
}

static int compare_savings(const void *left, const void *right)
{
	const struct finding *const *a = left, *const *b = right;

	if ((*a)->saving != (*b)->saving)
		return (*a)->saving > (*b)->saving ? -1 : 1;
	return *a < *b ? -1 : *a > *b;
}

/* One line for those in `ranked` that are not NULL. */
static void put_remaining(struct page *page, const struct analysis_result *result,
			  const struct finding *const *ranked)
{
	AUTO_BUFFER struct buffer ids = {0};
	int64_t count = 0, saving = 0, minor = minor_limit(result);
	bool all_minor = true;

	for (size_t i = 0; i < result->finding_count; i++) {
		if (!ranked[i])
			continue;
		count++;
		add_saturating(&saving, ranked[i]->saving);
		all_minor &= is_minor(ranked[i], minor);
		if (!strstr(buffer_string(&ids), ranked[i]->id))
			buffer_printf(&ids, "%s%s", ids.size ? ", " : "", ranked[i]->id);
	}
	if (!count)
		return;
	if (all_minor)
		page_say(page, FAINT, "", "%s under 1%% of the run (%s): see --limit",
			 counted(count, "finding").text, buffer_string(&ids));
	else
		page_say(page, FAINT, "", "%s more, %s (%s): see --limit",
			 show_count((uint64_t)count).text, show_time(saving).text,
			 buffer_string(&ids));
}

static bool is_unnamed_jit(const struct frame *site)
{
	return site && !site->module && !site->func;
}

void put_findings(struct page *page, const struct analysis_result *result, size_t limit,
		  size_t lines)
{
	AUTO_FREE const struct finding **ranked =
		xcalloc(result->finding_count + 1, sizeof(const struct finding *));
	size_t start = page->out->size, count = 0;
	int64_t minor = minor_limit(result);

	for (size_t i = 0; i < result->finding_count; i++)
		ranked[i] = &result->findings[i];
	qsort(ranked, result->finding_count, sizeof(const struct finding *), compare_savings);
	if (!result->finding_count)
		page_say(page, PLAIN, "", "No findings.");
	for (size_t i = 0; i < result->finding_count && count < (limit ? limit : DEFAULT_FINDINGS);
	     i++) {
		size_t before = page->out->size;
		char lead[24];

		if (!limit && is_minor(ranked[i], minor))
			continue;
		snprintf(lead, sizeof(lead), "%zu. ", ++count);
		put_finding(page, lead, ranked[i], true);
		if (count > 1 && page_lines_since(page, start) >= lines) {
			page->out->size = before;
			break;
		}
		ranked[i] = NULL;
	}
	put_remaining(page, result, ranked);
	if (count && !result->has_stacks)
		page_say(page, FAINT, "", "Record with -k to see the lines of code.");
	else if (count && is_unnamed_jit(result->findings[0].site))
		page_say(page, FAINT, "", "To name JIT code, see iotrace-stacks(7).");
}
