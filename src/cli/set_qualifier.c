/* -e QUALIFIER=VALUE, and the long options by which strace offers the same. */
#include "base/error.h"
#include "base/match.h"
#include "base/suggest.h"
#include "base/units.h"
#include "cli/setters.h"

const char *const qualifier_names[] = {"trace",	      "signal",	   "status", "read",   "write",
				       "inject",      "fault",	   "quiet",  "abbrev", "decode-fds",
				       "decode-pids", "trace-fds", NULL};

const struct choice status_choices[] = {
	{"successful", OUTCOME_SUCCESSFUL}, {"failed", OUTCOME_FAILED},
	{"unfinished", OUTCOME_UNFINISHED}, {"unavailable", OUTCOME_UNFINISHED},
	{"detached", OUTCOME_UNFINISHED},   {0},
};

const char *full_qualifier(const char *name)
{
	static const char *const short_forms[][2] = {
		{"t", "trace"},
		{"s", "signal"},
		{"signals", "signal"},
		{"r", "read"},
		{"reads", "read"},
		{"w", "write"},
		{"writes", "write"},
		{"q", "quiet"},
		{"silent", "quiet"},
		{"silence", "quiet"},
		{"a", "abbrev"},
		{"v", "verbose"},
		{"x", "raw"},
		{"decode-fd", "decode-fds"},
		{"decode-pid", "decode-pids"},
		{"trace-fd", "trace-fds"},
		{"fd", "trace-fds"},
		{"fds", "trace-fds"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(short_forms); i++)
		if (strcmp(short_forms[i][0], name) == 0)
			return short_forms[i][1];
	return name;
}

int refuse_qualifier(const char *name)
{
	static const char *const strace_only[] = {"verbose", "raw", "kvm", "secontext"};
	struct suggestion nearest = {.typed = name};

	for (size_t i = 0; i < ARRAY_SIZE(strace_only); i++)
		if (strcmp(strace_only[i], name) == 0)
			return fail("strace's -e %s= is not supported; leave it out", name);
	for (const char *const *known = qualifier_names; *known; known++)
		suggestion_offer(&nearest, *known);
	if (nearest.best)
		return fail("unknown qualifier -e %s=; did you mean -e %s=?", name, nearest.best);
	return fail("unknown qualifier -e %s=; use trace, signal, status, read, write, inject or "
		    "fault",
		    name);
}

int set_calls(const struct option_setting *setting)
{
	setting->options->filter.calls = setting->field;
	setting->options->trace_set = setting->value;
	return call_set_parse(setting->field, setting->value);
}

/* Gives the bits that one word of a set stands for; 0 after printing why. */
typedef uint64_t word_reader(const struct option_setting *setting, const char *word);

/* Reads [!]WORD,WORD..., where `all` and `none` are words too. */
static int parse_set(const struct option_setting *setting, word_reader *read_word, uint64_t *set)
{
	size_t marks = strspn(setting->value, "!");
	AUTO_FREE char *list = xstrdup(setting->value + marks);
	char *rest;
	char *word = strtok_r(list, ",", &rest);

	*set = 0;
	if (!word)
		return refuse_value(setting, "a list with commas, all or none");
	for (; word; word = strtok_r(NULL, ",", &rest)) {
		if (strcmp(word, "none") == 0)
			continue;

		uint64_t bits = strcmp(word, "all") == 0 ? UINT64_MAX : read_word(setting, word);

		if (!bits)
			return -1;
		*set |= bits;
	}
	if (marks % 2)
		*set = ~*set;
	return 0;
}

static uint64_t chosen_bits(const struct option_setting *setting, const char *word,
			    const struct choice *choices)
{
	int bits = choose(setting, word, choices);

	return bits < 0 ? 0 : (uint64_t)bits;
}

static uint64_t read_signal(const struct option_setting *setting UNUSED, const char *word)
{
	int number = signal_by_name(word);

	if (number > 0 && number <= 64)
		return UINT64_C(1) << (number - 1);

	struct suggestion nearest = {.typed = word};

	for (number = 1; number < 32; number++)
		suggestion_offer(&nearest,
				 signal_name(number) + (strncasecmp(word, "SIG", 3) ? 3 : 0));
	if (nearest.best)
		notice("unknown signal '%s'; did you mean '%s'?", word, nearest.best);
	else
		notice("unknown signal '%s'; kill -l lists them", word);
	return 0;
}

int set_signals(const struct option_setting *setting)
{
	uint64_t shown;

	if (parse_set(setting, read_signal, &shown) < 0)
		return -1;
	*(uint64_t *)setting->field = ~shown;
	return 0;
}

static int show_outcomes(const struct option_setting *setting, uint64_t shown)
{
	*(unsigned *)setting->field = OUTCOME_ANY & ~shown;
	return 0;
}

static uint64_t read_status(const struct option_setting *setting, const char *word)
{
	return chosen_bits(setting, word, status_choices);
}

int set_status(const struct option_setting *setting)
{
	uint64_t shown;

	return parse_set(setting, read_status, &shown) < 0 ? -1 : show_outcomes(setting, shown);
}

static int show_only(const struct option_setting *setting, enum outcome outcome)
{
	if (*(unsigned *)setting->field & outcome)
		return fail("%s contradicts an earlier -z, -Z or -e status=; give one of them",
			    setting->spelled);
	return show_outcomes(setting, outcome);
}

int set_successful(const struct option_setting *setting)
{
	return show_only(setting, OUTCOME_SUCCESSFUL);
}

int set_failed(const struct option_setting *setting)
{
	return show_only(setting, OUTCOME_FAILED);
}

static uint64_t read_fd(const struct option_setting *setting, const char *word)
{
	uint64_t fd;

	if (parse_uint(word, INT32_MAX, &fd))
		return UINT64_C(1) << MIN(fd, 63);
	refuse_value(setting, "fd numbers with commas, such as 3,5, or all");
	return 0;
}

int set_fds(const struct option_setting *setting)
{
	return parse_set(setting, read_fd, setting->field);
}

int set_inject(const struct option_setting *setting)
{
	string_list_add(setting->field, xasprintf("inject=%s", setting->value));
	return 0;
}

int set_fault(const struct option_setting *setting)
{
	string_list_add(setting->field, xasprintf("fault=%s", setting->value));
	return 0;
}

int set_abbrev(const struct option_setting *setting)
{
	static const struct choice choices[] = {{"all", false}, {"none", true}, {0}};
	int verbose = choose(setting, setting->value, choices);

	*(bool *)setting->field = verbose > 0;
	return verbose < 0 ? -1 : 0;
}

/* For the sets that stand for a flag given once or twice. */
enum { ONCE = 1, TWICE = 2 };

static int set_level(const struct option_setting *setting, word_reader *read_word)
{
	uint64_t set;

	if (!setting->value)
		return set_count(setting);
	if (parse_set(setting, read_word, &set) < 0)
		return -1;
	*(unsigned *)setting->field = set & TWICE ? 2 : set & ONCE;
	return 0;
}

static uint64_t read_quiet(const struct option_setting *setting, const char *word)
{
	static const struct choice choices[] = {
		{"attach", ONCE},	 {"personality", ONCE}, {"path-resolution", ONCE},
		{"thread-execve", ONCE}, {"exit", TWICE},	{0},
	};

	return chosen_bits(setting, word, choices);
}

int set_quiet(const struct option_setting *setting)
{
	return set_level(setting, read_quiet);
}

static uint64_t read_fd_detail(const struct option_setting *setting, const char *word)
{
	static const struct choice choices[] = {
		{"path", ONCE}, {"socket", TWICE}, {"dev", TWICE}, {0}};

	return chosen_bits(setting, word, choices);
}

int set_decode_fds(const struct option_setting *setting)
{
	if (set_level(setting, read_fd_detail) < 0)
		return -1;
	setting->options->print.no_paths = !*(unsigned *)setting->field;
	return 0;
}

static uint64_t read_hex(const struct option_setting *setting, const char *word)
{
	static const struct choice choices[] = {{"non-ascii", ONCE}, {"all", TWICE}, {0}};

	return chosen_bits(setting, word, choices);
}

int set_hex(const struct option_setting *setting)
{
	if (!setting->value && setting->spelled[1] == '-') {
		*(unsigned *)setting->field = TWICE;
		return 0;
	}
	return set_level(setting, read_hex);
}

static const struct choice precisions[] = {
	{"s", PRECISION_S}, {"ms", PRECISION_MS}, {"us", PRECISION_US}, {"ns", PRECISION_NS}, {0}};

static int set_precision(const struct option_setting *setting, const char *word,
			 enum precision *precision)
{
	int chosen = word ? choose(setting, word, precisions) : PRECISION_USUAL;

	if (chosen < 0)
		return -1;
	*precision = (enum precision)chosen;
	return 0;
}

/* Reads [format:]FORMAT and [precision:]UNIT, in any order. */
int set_timestamps(const struct option_setting *setting)
{
	enum { NO_TIME, TIME_OF_DAY, SINCE_EPOCH = 3 };
	static const struct choice formats[] = {
		{"none", NO_TIME}, {"time", TIME_OF_DAY}, {"unix", SINCE_EPOCH}, {0}};
	struct print_options *print = &setting->options->print;

	if (!setting->value) {
		print->time_precision = PRECISION_USUAL;
		return set_count(setting);
	}

	AUTO_FREE char *list = xstrdup(setting->value);
	int level = TIME_OF_DAY;

	print->time_precision = PRECISION_S;
	for (char *rest = list; rest;) {
		const char *word = strsep(&rest, ",");
		const char *value = strchr(word, ':') ? strchr(word, ':') + 1 : word;
		bool is_unit = value == word ? strlen(word) <= strlen("ms")
					     : has_prefix(word, "precision:");

		if (is_unit && set_precision(setting, value, &print->time_precision) < 0)
			return -1;
		if (!is_unit)
			level = choose(setting, has_prefix(word, "format:") ? value : word,
				       formats);
		if (level < 0)
			return -1;
	}
	print->time_level = (unsigned)level;
	return 0;
}

int set_relative_times(const struct option_setting *setting)
{
	setting->options->print.relative_time = true;
	return set_precision(setting, setting->value, setting->field);
}

int set_call_times(const struct option_setting *setting)
{
	setting->options->print.durations = true;
	return set_precision(setting, setting->value, setting->field);
}

int set_decode_pids(const struct option_setting *setting)
{
	static const struct choice choices[] = {{"comm", true}, {"none", false}, {0}};
	int comms = setting->value ? choose(setting, setting->value, choices) : true;

	*(bool *)setting->field = comms > 0;
	return comms < 0 ? -1 : 0;
}

int set_stack_trace(const struct option_setting *setting)
{
	static const struct choice choices[] = {{"symbol", 0}, {"source", 0}, {0}};

	if (setting->value && choose(setting, setting->value, choices) < 0)
		return -1;
	return set_flag(setting);
}
