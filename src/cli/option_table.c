#include "cli/option_table.h"

#include "base/error.h"
#include "base/suggest.h"

enum {
	TRACE = 1 << COMMAND_TRACE,
	REPLAY = 1 << COMMAND_REPLAY,
	REPORT = 1 << COMMAND_REPORT,
	COMPARE = 1 << COMMAND_COMPARE,
	ANY = TRACE | REPLAY | REPORT | COMPARE,
};

int set_expression(const struct option_setting *setting)
{
	enum command command = setting->options->command;
	const char *equals = strchr(setting->value, '=');
	AUTO_FREE char *typed = equals ? xstrndup(setting->value, (size_t)(equals - setting->value))
				       : xstrdup("trace");
	const char *name = full_qualifier(typed);

	for (const char *const *known = qualifier_names; *known; known++) {
		if (strcmp(*known, name) != 0)
			continue;

		const struct option_row *row = option_find(command, 0, name);
		AUTO_FREE char *spelled = xasprintf("-e %s", name);

		if (!row)
			return fail("-e %s= does not apply to iotrace %s; leave it out", name,
				    command_word(command));
		return option_apply(setting->options, row, spelled,
				    equals ? equals + 1 : setting->value);
	}
	return refuse_qualifier(name);
}

const struct option_row option_rows[] = {
#define HEADING(title) {.heading = title},
#define OPTION(letter, name, value, commands, set, field, help)                                    \
	{NULL, name, value, letter, commands, set, offsetof(struct options, field), help},
#include "cli/options.def"
#undef OPTION
#undef HEADING
};

const size_t option_row_count = ARRAY_SIZE(option_rows);

/* strace's options that iotrace lacks. */
static const struct {
	char letter;
	const char *name;
	const char *remedy;
} strace_only[] = {
	{'b', "detach-on", "leave out -f to skip child processes"},
	{'d', "debug", "--stats shows what the tracer did"},
	{'D', "daemonize", "start the program yourself and attach with -p"},
	{'F', "", "use -f"},
	{'I', "interruptible", "leave it out: Ctrl-C always finishes the outputs"},
	{'N', "arg-names", "--json names each argument"},
	{'O', "summary-syscall-overhead", "iotrace report takes the measured overhead out"},
	{'U', "summary-columns", "iotrace report --by call has more columns"},
	{'X', "const-print-style", "constants are always shown by name"},
	{0, "pidns-translation", "pids are always those of iotrace's namespace"},
	{0, "raw", "arguments are always decoded"},
	{0, "verbose", "structures are always decoded, and in full with -v"},
	{0, "kvm", "leave it out"},
	{0, "secontext", "leave it out"},
	{0, "daemonised", "start the program yourself and attach with -p"},
	{0, "daemonized", "start the program yourself and attach with -p"},
	{0, "failing-only", "use -Z"},
	{0, "signals", "use --signal"},
	{0, "silence", "use --quiet"},
	{0, "silent", "use --quiet"},
	{0, "tips", "man iotrace has examples"},
};

static bool is_named(char row_letter, const char *row_name, char letter, const char *name)
{
	return name ? row_name && *name && strcmp(row_name, name) == 0 : row_letter == letter;
}

const struct option_row *option_find(enum command command, char letter, const char *name)
{
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count;
	     row++)
		if (option_is_for(row, command) && is_named(row->letter, row->name, letter, name))
			return row;
	return NULL;
}

int option_apply(struct options *options, const struct option_row *row, const char *spelled,
		 const char *value)
{
	return row->set(
		&(struct option_setting){options, (char *)options + row->offset, spelled, value});
}

int option_refuse(enum command command, char letter, const char *name)
{
	AUTO_FREE char *spelled = name ? xasprintf("--%s", name) : xasprintf("-%c", letter);
	const char *word = command_word(command);
	const char *space = *word ? " " : "";
	struct suggestion nearest = {.typed = name ? name : ""};

	for (enum command other = 0; other < COMMAND_COUNT; other++) {
		if (!option_find(other, letter, name))
			continue;
		if (other == COMMAND_TRACE)
			return fail("%s is for tracing, not for iotrace %s; see iotrace %s --help",
				    spelled, word, word);
		return fail("%s is an option of iotrace %s; see iotrace %s --help", spelled,
			    command_word(other), command_word(other));
	}
	for (size_t i = 0; i < ARRAY_SIZE(strace_only); i++)
		if (is_named(strace_only[i].letter, strace_only[i].name, letter, name))
			return fail("strace's %s is not supported; %s", spelled,
				    strace_only[i].remedy);
	for (size_t i = 0; i < option_row_count; i++)
		if (option_is_for(&option_rows[i], command) && option_rows[i].name)
			suggestion_offer(&nearest, option_rows[i].name);
	if (nearest.best)
		return fail("unknown option %s; did you mean --%s?", spelled, nearest.best);
	return fail("unknown option %s; see iotrace %s%s--help", spelled, word, space);
}
