/* The options whose value is a length of time or a point in it. */
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/setters.h"
#include "store/trace_end.h"

/* A smaller number without a unit is more likely meant as seconds. */
enum { LEAST_BARE_ROTATE_SIZE = 4096 };

int set_duration(const struct option_setting *setting)
{
	if (!parse_time(setting->value, SECOND, setting->field))
		return refuse_value(setting, "a time, such as 200ms, 1.5s or 2min");
	return *(int64_t *)setting->field ? 0 : refuse_value(setting, "a time above zero");
}

int set_threshold(const struct option_setting *setting)
{
	bool is_zero = strcmp(setting->value, "0") == 0;

	if (!parse_time(setting->value, is_zero ? SECOND : 0, setting->field))
		return refuse_value(setting, "a time with its unit, such as 500us, 10ms or 1.5s");
	return 0;
}

int set_rotate(const struct option_setting *setting)
{
	struct store_options *store = setting->field;
	const char *value = setting->value;
	int digits = (int)strspn(value, "0123456789.");
	const char *unit = value + digits + strspn(value + digits, " ");
	uint64_t size = 0;
	int64_t time = 0;

	if (parse_size(value, &size) && size &&
	    (strcmp(unit, "m") == 0 || (!*unit && size < LEAST_BARE_ROTATE_SIZE)))
		return fail("%s %s could be a size or a time; write %.*s%s or %.*s%s",
			    setting->spelled, value, digits, value, *unit ? "MB" : "B", digits,
			    value, *unit ? "min" : "s");
	if (size)
		store->rotate_size = size;
	else if (parse_time(value, 0, &time) && time)
		store->rotate_time = time;
	else
		return refuse_value(setting, "a size or a time above zero, such as 100MB or 10min");
	return 0;
}

/* Reads HH:MM[:SS[.FRACTION]], and returns what follows it or NULL. */
static const char *parse_time_of_day(const char *text, int64_t *time)
{
	struct tm fields = {0};
	const char *rest = strptime(text, "%H:%M", &fields);
	int64_t seconds = 0;

	if (rest && *rest == ':') {
		size_t size = strspn(++rest, "0123456789.");
		AUTO_FREE char *number = xstrndup(rest, size);

		if (!parse_time(number, SECOND, &seconds) || seconds >= 61 * SECOND)
			return NULL;
		rest += size;
	}
	*time = (fields.tm_hour * 60 + fields.tm_min) * 60 * SECOND + seconds;
	return rest;
}

/* YYYY-MM-DD, then perhaps a time of day, then perhaps Z or an offset from UTC. */
static bool parse_date(const char *text, struct moment *moment)
{
	struct tm date = {0};
	struct tm zone = {0};
	const char *rest = strptime(text, "%Y-%m-%d", &date);
	int64_t time = 0;

	if (rest && (*rest == 'T' || *rest == ' '))
		rest = parse_time_of_day(rest + 1, &time);
	/* Nanoseconds in 64 bits reach the year 2262. */
	if (!rest || date.tm_year < 70 || date.tm_year > 360)
		return false;
	moment->kind = *rest ? MOMENT_UTC : MOMENT_LOCAL;
	if (*rest)
		rest = strptime(rest, "%z", &zone);

	int day = date.tm_mday;

	moment->time = (timegm(&date) - zone.tm_gmtoff) * SECOND + time;
	/* timegm() turns 30 February into a day of March. */
	return rest && !*rest && date.tm_mday == day;
}

static bool parse_moment(const char *text, struct moment *moment)
{
	/* No run lasts this long, so such a number is one that -ttt printed. */
	const int64_t ten_years = SECOND * 86400 * 3650;
	bool since_epoch = text[0] == '@';

	if (parse_time(text + since_epoch, SECOND, &moment->time)) {
		moment->kind =
			since_epoch || moment->time > ten_years ? MOMENT_UTC : MOMENT_ELAPSED;
		return true;
	}

	const char *rest = parse_time_of_day(text, &moment->time);

	moment->kind = MOMENT_TIME_OF_DAY;
	return (rest && !*rest) || parse_date(text, moment);
}

static int find_end(const void *context, int64_t *end)
{
	const struct options *options = context;
	bool has_end = !options->after_dashes || options->command != COMMAND_REPORT;
	struct read_options read = {.force = options->read.force};
	struct stat status;

	/* A stream can be read only once. */
	for (size_t i = 0; i < options->operand_count; i++)
		has_end &= strcmp(options->operands[i], "-") != 0 &&
			   stat(options->operands[i], &status) == 0 &&
			   (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
	if (!has_end || !options->operand_count)
		return fail(
			"a time before the end needs a saved trace; save one with -o trace.bin");
	return traces_find_end((const char *const *)options->operands, options->operand_count,
			       &read, end);
}

static int set_moment_from_end(const struct option_setting *setting, int64_t before)
{
	struct options *options = setting->options;

	if (options->command == COMMAND_TRACE || options->command == COMMAND_COMPARE)
		return fail(
			"%s %s counts from the end of a saved trace, in replay and report; give "
			"a time since the start",
			setting->spelled, setting->value);
	*(struct moment *)setting->field = (struct moment){MOMENT_FROM_END, -before};
	options->filter.find_end = find_end;
	options->filter.end_context = options;
	return 0;
}

int set_moment(const struct option_setting *setting)
{
	int64_t before;

	if (setting->value[0] == '-' && parse_time(setting->value + 1, SECOND, &before))
		return set_moment_from_end(setting, before);
	if (!parse_moment(setting->value, setting->field))
		return refuse_value(setting,
				    "a time since the start, such as 1.5s, or a clock time, "
				    "such as 14:05:30 or 2025-03-01T14:05:30Z");
	return 0;
}
