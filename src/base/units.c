#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

struct unit_suffix {
	const char *names; /* each between spaces */
	uint64_t scale;
};

static const struct unit_suffix time_units[] = {
	{" ns nsec ", 1},
	{" us usec µs ", MICROSECOND},
	{" ms msec ", MILLISECOND},
	{" s sec secs second seconds ", SECOND},
	{" m min mins minute minutes ", 60 * SECOND},
	{" h hr hour hours ", 3600 * SECOND},
	{" d day days ", 86400 * SECOND},
	{0},
};

static const struct unit_suffix size_units[] = {
	{" b byte bytes ", 1},	    {" k kb kib ", 1ULL << 10}, {" m mb mib ", 1ULL << 20},
	{" g gb gib ", 1ULL << 30}, {" t tb tib ", 1ULL << 40}, {0},
};

static uint64_t unit_scale(const struct unit_suffix *units, const char *name)
{
	AUTO_FREE char *word = xasprintf(" %s ", name);

	for (; units->names && !strchr(name, ' '); units++)
		if (strcasestr(units->names, word))
			return units->scale;
	return 0;
}

static bool parse_scaled(const char *text, const struct unit_suffix *units, uint64_t bare,
			 uint64_t *value)
{
	size_t digits = strspn(text, "0123456789.");
	AUTO_FREE char *number = xstrndup(text, digits);
	const char *name = text + digits + strspn(text + digits, " ");
	uint64_t scale = *name ? unit_scale(units, name) : bare;
	char *end;
	long double scaled = strtold(number, &end) * (long double)scale + 0.5L;

	if (!digits || *end || !scale || scaled >= (long double)(INT64_MAX / 2))
		return false;
	*value = (uint64_t)scaled;
	return true;
}

bool parse_time(const char *text, int64_t bare_unit, int64_t *time)
{
	uint64_t sum = 0;

	/* In "1m30s" every part needs its unit. */
	do {
		uint64_t value;
		size_t size = strspn(text, "0123456789.");

		size += strcspn(text + size, "0123456789.");

		AUTO_FREE char *part = xstrndup(text, size);

		if (text[size])
			bare_unit = 0;
		text += size;
		if (!parse_scaled(part, time_units, (uint64_t)bare_unit, &value) ||
		    (sum += value) >= INT64_MAX / 2)
			return false;
	} while (*text);
	*time = (int64_t)sum;
	return true;
}

bool parse_size(const char *text, uint64_t *size)
{
	return parse_scaled(text, size_units, 1, size);
}

bool parse_uint(const char *text, uint64_t max, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return !errno && !*end && *value <= max;
}

static struct shown show_scaled(double value, bool whole, const char *unit)
{
	struct shown shown;

	snprintf(shown.text, sizeof(shown.text), "%.*f %s", !whole && value < 9.95, value, unit);
	return shown;
}

struct shown show_time(int64_t time)
{
	double value = (double)time;

	if (time < MICROSECOND)
		return show_scaled(value, true, "ns");
	if (time < MILLISECOND)
		return show_scaled(value / MICROSECOND, false, "us");
	if (time < SECOND)
		return show_scaled(value / MILLISECOND, false, "ms");
	if (time < 600 * SECOND)
		return show_scaled(value / SECOND, false, "s");
	return show_scaled(value / SECOND / 60, false, "min");
}

struct shown show_size(uint64_t size)
{
	static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	size_t power = 0;

	while (power + 1 < ARRAY_SIZE(names) && size >> (10 * (power + 1)))
		power++;

	uint64_t unit = 1ULL << (10 * power);

	return show_scaled((double)size / (double)unit, size % unit == 0, names[power]);
}

struct shown show_count(uint64_t count)
{
	char digits[24];
	struct shown shown = {0};
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0, at = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			shown.text[at++] = ',';
		shown.text[at++] = digits[i];
	}
	return shown;
}
