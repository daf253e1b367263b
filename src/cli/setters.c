#include "cli/setters.h"

#include <limits.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"

enum { LAST_COLUMN = 1000 };

const struct choice color_choices[] = {
	{"auto", COLOR_AUTO}, {"always", COLOR_ALWAYS}, {"never", COLOR_NEVER}, {0}};

const struct choice weight_choices[] = {
	{"calls", WEIGHT_CALLS}, {"bytes", WEIGHT_BYTES}, {"time", WEIGHT_TIME}, {0}};

const struct choice order_choices[] = {
	{"time", ORDER_TIME},
	{"total-time", ORDER_TIME},
	{"min-time", ORDER_MIN_TIME},
	{"max-time", ORDER_MAX_TIME},
	{"avg-time", ORDER_AVG_TIME},
	{"calls", ORDER_CALLS},
	{"count", ORDER_CALLS},
	{"errors", ORDER_ERRORS},
	{"error", ORDER_ERRORS},
	{"bytes", ORDER_BYTES},
	{"name", ORDER_NAME},
	{"syscall", ORDER_NAME},
	{"nothing", ORDER_NOTHING},
	{"none", ORDER_NOTHING},
	{"time-total", ORDER_TIME},
	{"time-min", ORDER_MIN_TIME},
	{"time-max", ORDER_MAX_TIME},
	{"time-avg", ORDER_AVG_TIME},
	{0},
};

int choose(const struct option_setting *setting, const char *word, const struct choice *choices)
{
	struct suggestion nearest = {.typed = word};
	AUTO_BUFFER struct buffer words = {0};

	for (; choices->word; choices++) {
		if (strcasecmp(choices->word, word) == 0)
			return choices->value;
		suggestion_offer(&nearest, choices->word);
		buffer_printf(&words, "%s%s", words.size ? ", " : "", choices->word);
	}
	if (nearest.best)
		return fail("%s cannot be '%s'; did you mean '%s'?", setting->spelled, word,
			    nearest.best);
	return fail("%s cannot be '%s'; choose from %s", setting->spelled, word,
		    buffer_string(&words));
}

int refuse_value(const struct option_setting *setting, const char *wanted)
{
	return fail("%s cannot be '%s'; give %s", setting->spelled, setting->value, wanted);
}

void string_list_add(struct string_list *list, const char *string)
{
	GROW(list->items, list->capacity, list->count + 1);
	list->items[list->count++] = string;
}

int set_flag(const struct option_setting *setting)
{
	*(bool *)setting->field = true;
	return 0;
}

int set_fast(const struct option_setting *setting)
{
	*(enum engine_choice *)setting->field = ENGINE_RECORDER;
	return 0;
}

int set_no_fast(const struct option_setting *setting)
{
	*(enum engine_choice *)setting->field = ENGINE_STOPS;
	return 0;
}

int set_count(const struct option_setting *setting)
{
	++*(unsigned *)setting->field;
	return 0;
}

static int set_in_range(const struct option_setting *setting, unsigned least, unsigned most)
{
	uint64_t number;

	if (!parse_uint(setting->value, most, &number) || number < least) {
		AUTO_FREE char *wanted = xasprintf("a whole number from %u to %u", least, most);

		return refuse_value(setting, wanted);
	}
	*(unsigned *)setting->field = (unsigned)number;
	return 0;
}

int set_positive(const struct option_setting *setting)
{
	return set_in_range(setting, 1, INT_MAX);
}

int set_column(const struct option_setting *setting)
{
	return set_in_range(setting, 0, LAST_COLUMN);
}

int set_stack_depth(const struct option_setting *setting)
{
	return set_in_range(setting, 1, STACK_MAX_DEPTH);
}

int set_string(const struct option_setting *setting)
{
	*(const char **)setting->field = setting->value;
	return 0;
}

int set_list(const struct option_setting *setting)
{
	string_list_add(setting->field, setting->value);
	return 0;
}

int set_string_limit(const struct option_setting *setting)
{
	uint64_t size;

	if (!parse_size(setting->value, &size) || size > INT_MAX)
		return refuse_value(setting, "a number of bytes below 2G, such as 200 or 4K");
	*(uint32_t *)setting->field = setting->options->redact.string_limit = (uint32_t)size;
	return 0;
}

const struct choice redact_choices[] = {{"data", REDACT_DATA}, {"names", REDACT_NAMES}, {0}};

int set_redaction(const struct option_setting *setting)
{
	int level = setting->value ? choose(setting, setting->value, redact_choices) : REDACT_DATA;

	if (level < 0)
		return -1;
	*(enum redaction *)setting->field = (enum redaction)level;
	return 0;
}

int set_output(const struct option_setting *setting)
{
	if (!setting->value[0] || strcmp(setting->value, "|") == 0)
		return refuse_value(setting, "a file, - or '|command'");
	/* Most likely the name was forgotten, and this is the next option. */
	if (setting->value[0] == '-' && setting->value[1])
		return refuse_value(setting,
				    "a file's name first, with ./ if it starts with a dash");
	return set_list(setting);
}

int set_json(const struct option_setting *setting)
{
	*(const char **)setting->field = "json";
	return 0;
}

/* The field is an enum without negative values, which the compiler stores as an unsigned. */
static int set_choice(const struct option_setting *setting, const struct choice *choices)
{
	int value = choose(setting, setting->value, choices);

	if (value < 0)
		return -1;
	*(unsigned *)setting->field = (unsigned)value;
	return 0;
}

int set_color(const struct option_setting *setting)
{
	return set_choice(setting, color_choices);
}

int set_weight(const struct option_setting *setting)
{
	return set_choice(setting, weight_choices);
}

int set_order(const struct option_setting *setting)
{
	return set_choice(setting, order_choices);
}
