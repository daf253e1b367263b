#include "analyze/imported.h"

#include "base/match.h"

static bool has_flag(const struct run *run, const char *start)
{
	for (const char *const *flag = run->options; *flag; flag++)
		if (has_prefix(*flag, start))
			return true;
	return false;
}

/* An imported run's options are "strace" and the flags that its log shows. */
void imported_add_run(struct imported_logs *logs, const struct run *run)
{
	if (!run->options || !run->options[0] || strcmp(run->options[0], "strace") != 0) {
		logs->has_durations = true;
		return;
	}
	logs->any = true;
	logs->has_durations |= has_flag(run, "-T");
	logs->lacks_times |= !has_flag(run, "-t") && !has_flag(run, "-r");
	logs->lacks_stacks |= !has_flag(run, "-k");
}

static void add_warning(struct warnings *warnings, struct analysis_result *result, char *line)
{
	GROW(warnings->lines, warnings->capacity, warnings->count + 1);
	warnings->lines[warnings->count++] = line;
	result->warnings = warnings->lines;
	result->warning_count = warnings->count;
}

static int compare_calls(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->calls != b->calls)
		return a->calls > b->calls ? -1 : 1;
	return strcmp(a->evidence, b->evidence);
}

static void forget_times(struct analysis_result *result)
{
	result->untimed = true;
	memset(result->account, 0, sizeof(result->account));
	result->account[PART_UNKNOWN] = result->wall;
	for (size_t i = 0; i < result->finding_count; i++)
		result->findings[i].time = result->findings[i].saving = 0;
	if (result->finding_count)
		qsort(result->findings, result->finding_count, sizeof(*result->findings),
		      compare_calls);
}

void imported_conclude(const struct imported_logs *logs, struct warnings *warnings,
		       struct analysis_result *result)
{
	const char *const hints[] = {
		logs->has_durations ? NULL : "-T (durations)",
		logs->lacks_times ? "-ttt (times)" : NULL,
		logs->lacks_stacks ? "-k (call sites)" : NULL,
	};
	AUTO_BUFFER struct buffer list = {0};

	result->untimed = false;
	if (!logs->any)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(hints); i++)
		if (hints[i])
			buffer_printf(&list, "%s%s", list.size ? ", " : "", hints[i]);
	if (list.size)
		add_warning(warnings, result,
			    xasprintf("strace would tell more with %s", buffer_string(&list)));
	if (logs->has_durations)
		add_warning(warnings, result, xstrdup("the durations hold strace's own overhead"));
	else
		forget_times(result);
}
