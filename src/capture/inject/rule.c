#include "capture/inject/rule.h"

#include <ctype.h>
#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/kernel.h"
#include "base/units.h"

static bool parse_error(struct inject_rule *rule, char *value)
{
	uint64_t number;

	for (char *letter = value; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	if (!parse_uint(value, MAX_ERRNO, &number))
		number = (uint64_t)errno_by_name(value);
	rule->replaces = true;
	rule->result = -(int64_t)number;
	return number;
}

static bool parse_retval(struct inject_rule *rule, char *value)
{
	char *end;

	errno = 0;
	rule->replaces = true;
	rule->result = strtoll(value, &end, 0);
	return *value && !*end && !errno && rule->result >= 0;
}

static bool parse_short(struct inject_rule *rule, char *value)
{
	uint64_t size;

	if (!parse_size(value, &size))
		return false;
	rule->short_count = (int64_t)size;
	return true;
}

static bool parse_signal(struct inject_rule *rule, char *value)
{
	rule->signal = signal_by_name(value);
	return rule->signal;
}

static bool parse_delay_enter(struct inject_rule *rule, char *value)
{
	return parse_time(value, MICROSECOND, &rule->delay_enter);
}

static bool parse_delay_exit(struct inject_rule *rule, char *value)
{
	return parse_time(value, MICROSECOND, &rule->delay_exit);
}

/* FIRST[..LAST][+[STEP]] */
static bool parse_when(struct inject_rule *rule, char *value)
{
	char *step = strchr(value, '+');

	if (step)
		*step++ = '\0';

	char *last = strstr(value, "..");

	if (last) {
		*last = '\0';
		last += 2;
	}
	rule->step = step || last;
	return parse_uint(value, UINT64_MAX, &rule->first) && rule->first &&
	       (!last ||
		(parse_uint(last, UINT64_MAX, &rule->last) && rule->last >= rule->first)) &&
	       (!step || !*step || (parse_uint(step, UINT64_MAX, &rule->step) && rule->step));
}

static bool parse_chance(struct inject_rule *rule, char *value)
{
	char *end;

	rule->chance = strtod(value, &end);
	if (end > value && *end == '%') {
		rule->chance /= 100;
		end++;
	}
	return end > value && !*end && rule->chance >= 0 && rule->chance <= 1;
}

static bool parse_seed(struct inject_rule *rule, char *value)
{
	return parse_uint(value, UINT64_MAX, &rule->seed);
}

static const struct inject_setting {
	const char *name;
	bool (*parse)(struct inject_rule *rule, char *value);
	const char *expected;
} settings[] = {
	{"error", parse_error, "an errno such as ENOSPC, or its number"},
	{"retval", parse_retval, "a number that is not negative; error= gives a failure"},
	{"short", parse_short, "a size such as 100 or 4K"},
	{"signal", parse_signal, "a signal such as SIGTERM, or its number"},
	{"delay_enter", parse_delay_enter, "a time such as 200ms"},
	{"delay_exit", parse_delay_exit, "a time such as 200ms"},
	{"when", parse_when, "FIRST, FIRST+, FIRST+STEP or FIRST..LAST[+STEP], counting from 1"},
	{"chance", parse_chance, "a share such as 0.1 or 10%"},
	{"seed", parse_seed, "a whole number"},
};

/* The first three settings each decide the result, so they exclude each other. */
enum { RESULT_SETTINGS = 0x7 };

static int parse_setting(struct inject_rule *rule, const char *expression, char *text,
			 unsigned *seen)
{
	const char *name = strsep(&text, "=");

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		unsigned bit = 1U << i;

		if (strcmp(name, settings[i].name) != 0)
			continue;
		if (*seen & bit)
			return fail("%s: %s= is there twice; give it once", expression, name);
		if (bit & RESULT_SETTINGS && *seen & RESULT_SETTINGS)
			return fail("%s: error=, retval= and short= exclude each other; keep one",
				    expression);
		*seen |= bit;
		if (!text || !settings[i].parse(rule, text))
			return fail("%s: %s= takes %s", expression, name, settings[i].expected);
		return 0;
	}
	return fail(
		"%s: '%s' is not a setting here; use error, retval, short, signal, delay_enter, "
		"delay_exit, when, chance or seed",
		expression, name);
}

int rule_parse(struct inject_rule *rule, const char *expression)
{
	AUTO_FREE char *copy = xstrdup(expression);
	char *rest = copy;
	bool is_fault = strcmp(strsep(&rest, "="), "fault") == 0;
	const char *calls = strsep(&rest, ":");
	unsigned seen = 0;

	*rule = (struct inject_rule){
		.short_count = NONE, .first = 1, .last = UINT64_MAX, .step = 1, .chance = 1};
	if (!calls || !*calls)
		return fail("%s names no call; write for example inject=write:error=ENOSPC",
			    expression);
	if (call_set_parse(&rule->calls, calls) < 0)
		return -1;
	for (char *setting; (setting = strsep(&rest, ":"));)
		if (*setting && parse_setting(rule, expression, setting, &seen) < 0)
			return -1;
	if (is_fault && !(seen & RESULT_SETTINGS)) {
		rule->replaces = true;
		rule->result = -ENOSYS;
	}
	if (!rule->replaces && rule->short_count == NONE && !rule->signal && !rule->delay_enter &&
	    !rule->delay_exit)
		return fail(
			"%s does nothing; add error=, retval=, short=, signal=, delay_enter= or delay_exit=",
			expression);
	return 0;
}

/* SplitMix64's finaliser. Users' seeds depend on it, so it must not change. */
uint64_t rule_mix(uint64_t a, uint64_t b)
{
	uint64_t bits = a + (b + 1) * 0x9e3779b97f4a7c15U;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
	return bits ^ bits >> 31;
}

bool rule_picks(const struct inject_rule *rule, uint64_t count, uint64_t stream)
{
	if (count < rule->first || count > rule->last ||
	    (rule->step ? (count - rule->first) % rule->step != 0 : count != rule->first))
		return false;
	return (double)(rule_mix(rule_mix(rule->seed, stream), count) >> 11) * 0x1p-53 <
	       rule->chance;
}
