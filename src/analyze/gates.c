#include "analyze/gates.h"

#include <stdio.h>

#include "analyze/rule_list.h"
#include "base/error.h"
#include "base/suggest.h"

static const char *const metric_names[METRIC_COUNT] = {
	"calls",  "errors", "bytes", "bytes_read", "bytes_written", "reads",
	"writes", "opens",  "syncs", "time",	   "wait",	    "wall",
};

/* The index of `word` among the names, or -1 after printing why. */
static int find_word(const char *option, const char *word, const char *const *names, size_t count)
{
	struct suggestion nearest = {.typed = word};
	AUTO_BUFFER struct buffer all = {0};

	for (size_t i = 0; i < count; i++) {
		if (strcmp(names[i], word) == 0)
			return (int)i;
		suggestion_offer(&nearest, names[i]);
		buffer_printf(&all, "%s%s", i ? ", " : "", names[i]);
	}
	if (nearest.best)
		return fail("%s has no '%s'; did you mean '%s'?", option, word, nearest.best);
	return fail("%s has no '%s'; choose from %s", option, word, buffer_string(&all));
}

_Static_assert(RULE_COUNT <= 32, "a set of findings has one bit of an unsigned for each rule");

int finding_set_parse(unsigned *set, const char *list)
{
	const char *names[RULE_COUNT + 1] = {[RULE_COUNT] = "all"};
	AUTO_FREE char *copy = xstrdup(list);

	for (size_t i = 0; i < RULE_COUNT; i++)
		names[i] = rules[i]->id;
	for (char *rest = copy; rest;) {
		int index = find_word("--fail-on", strsep(&rest, ","), names, ARRAY_SIZE(names));

		if (index < 0)
			return -1;
		*set |= index == RULE_COUNT ? ~0U : 1U << index;
	}
	return 0;
}

bool finding_set_trips(unsigned set, const struct finding *finding, const char *adjective)
{
	for (size_t i = 0; i < RULE_COUNT; i++) {
		if (set & 1U << i && strcmp(rules[i]->id, finding->id) == 0) {
			notice("--fail-on: %s%s from %s: %s", adjective, finding->id,
			       finding->where, finding->evidence);
			return true;
		}
	}
	return false;
}

int64_t metric_value(enum metric metric, const struct analysis_result *result)
{
	const struct counters *all = &result->totals.counters;
	int64_t wait = result->activities[ACTIVITY_WAIT].time, bytes = all->bytes_read;

	add_saturating(&bytes, all->bytes_written);

	const int64_t values[METRIC_COUNT] = {
		all->calls,	    all->errors,      bytes,	   all->bytes_read,
		all->bytes_written, all->reads,	      all->writes, all->opens,
		all->syncs,	    all->time - wait, wait,	   result->wall,
	};

	return values[metric];
}

static bool is_time(enum metric metric)
{
	return metric >= METRIC_TIME;
}

static bool is_size(enum metric metric)
{
	return metric >= METRIC_BYTES && metric <= METRIC_BYTES_WRITTEN;
}

struct shown metric_show(enum metric metric, int64_t value)
{
	if (is_time(metric))
		return show_time(value);
	return is_size(metric) ? show_size((uint64_t)value) : show_count((uint64_t)value);
}

struct shown show_change(int64_t before, int64_t after)
{
	if (before == after)
		return (struct shown){""};
	if (!before)
		return (struct shown){"new"};

	double ratio = (double)after / (double)before;
	double percent = after ? MAX(100 * (ratio - 1), -99.9) : -100;
	bool fine = (percent > -1 && percent < 1) || (after && percent < -99);
	struct shown shown;

	if (ratio >= 3)
		snprintf(shown.text, sizeof(shown.text), "%.*fx", ratio < 10, ratio);
	else
		snprintf(shown.text, sizeof(shown.text), "%+.*f%%", fine, percent);
	return shown;
}

static bool parse_limit(struct growth_limit *limit, enum metric metric, const char *text)
{
	size_t length = strspn(text, "0123456789.");
	uint64_t amount = 0;
	int64_t time = 0;
	char *end;

	limit->set = true;
	limit->percent = length && strcmp(text + length, "%") == 0;
	if (limit->percent) {
		limit->amount = strtod(text, &end);
		return end == text + length;
	}

	bool valid = is_time(metric)   ? strcmp(text, "0") == 0 || parse_time(text, 0, &time)
		     : is_size(metric) ? parse_size(text, &amount)
				       : parse_uint(text, INT64_MAX, &amount);

	limit->amount = (double)amount + (double)time;
	return valid;
}

int growth_limits_parse(struct growth_limits *limits, const char *list)
{
	AUTO_FREE char *copy = xstrdup(list);

	for (char *rest = copy; rest;) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");
		int metric = find_word("--fail-above", name, metric_names, METRIC_COUNT);

		if (metric < 0)
			return -1;
		if (!value || !parse_limit(&limits->of[metric], (enum metric)metric, value))
			return fail(
				"--fail-above needs the growth that %s may have, such as %s=10%% "
				"or %s=%s",
				name, name, name,
				is_time(metric)	  ? "50ms"
				: is_size(metric) ? "1M"
						  : "100");
	}
	return 0;
}

bool ending_changed(const struct comparison *comparison)
{
	const struct ending *before = &comparison->results[BEFORE]->ending;
	const struct ending *after = &comparison->results[AFTER]->ending;

	return before->known && after->known &&
	       (before->signal != after->signal ||
		(!before->signal && before->status != after->status));
}

struct shown show_ending(const struct ending *ending)
{
	struct shown shown;

	snprintf(shown.text, sizeof(shown.text), "%s %d", ending->signal ? "signal" : "status",
		 ending->signal ? ending->signal : ending->status);
	return shown;
}

bool ending_trips(const struct comparison *comparison, const char *option)
{
	if (!ending_changed(comparison))
		return false;
	notice("%s: the command ended with %s before, and with %s after", option,
	       show_ending(&comparison->results[BEFORE]->ending).text,
	       show_ending(&comparison->results[AFTER]->ending).text);
	return true;
}

bool growth_limits_trip(const struct growth_limits *limits, const struct comparison *comparison)
{
	bool any_set = false;

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		any_set |= limits->of[metric].set;

	bool tripped = any_set && ending_trips(comparison, "--fail-above");

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		const struct growth_limit *limit = &limits->of[metric];
		int64_t before = metric_value(metric, comparison->results[BEFORE]);
		int64_t after = metric_value(metric, comparison->results[AFTER]);
		double allowed =
			limit->percent ? (double)before * limit->amount / 100 : limit->amount;

		if (!limit->set || (double)after - (double)before <= allowed)
			continue;
		notice("--fail-above: %s grew from %s to %s (%s), by more than the %s allowed",
		       metric_names[metric], metric_show(metric, before).text,
		       metric_show(metric, after).text, show_change(before, after).text,
		       metric_show(metric, (int64_t)allowed).text);
		tripped = true;
	}
	return tripped;
}
