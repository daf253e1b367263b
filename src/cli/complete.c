/* The candidates that completion/ asks for, so that no script repeats the option list. */
#include <stdio.h>

#include "base/match.h"
#include "cli/format.h"
#include "cli/help.h"
#include "cli/option_table.h"

struct shell_completion {
	enum command command;
	const char *word; /* what has been typed of it */
	size_t kept;	  /* bytes of it that come before the part being completed */
};

/* For values that are files and the like, which the shell knows best; and for plain lists. */
static const struct {
	const char *option;
	const char *words;
} known_values[] = {
	{"attach", ":processes"},
	{"user", ":users"},
	{"env", ":variables"},
	{"trace-path", ":files"},
	{"output", ":files"},
	{"list-usdt", ":files"},
	{"scratch", ":directories"},
	{"execute", ":directories"},
	{"arch", "x86_64 i386 aarch64"},
	{"abbrev", "all none"},
	{"fail-above", "calls= errors= reads= writes= opens= syncs= bytes= time="},
	{"speed", "original max"},
	{"by", "file dir process program thread peer call site fstype tag"},
	{"fail-on",
	 "small-reads small-writes reread reopen repeated-stat failed-lookups sync-storm "
	 "fd-leak random-access busy-poll lock-wait slow-call"},
};

static void offer(const struct shell_completion *completion, const char *candidate,
		  const char *help)
{
	const char *typed = completion->word + completion->kept;

	if (has_prefix(candidate, typed))
		printf("%.*s%s%s%s\n", (int)completion->kept, completion->word, candidate,
		       help ? "\t" : "", help ? help : "");
}

static void offer_words(const struct shell_completion *completion, const char *words)
{
	AUTO_FREE char *list = xstrdup(words);
	char *rest;

	for (char *word = strtok_r(list, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		offer(completion, word, NULL);
}

static void offer_choices(const struct shell_completion *completion, const struct choice *choices)
{
	for (; choices->word; choices++)
		offer(completion, choices->word, NULL);
}

static void offer_calls(const struct shell_completion *completion, bool with_classes)
{
	for (int id = 0; id < CALL_COUNT; id++)
		offer(completion, call_by_id(id)->name, NULL);
	for (size_t i = 0; with_classes && call_set_class_name(i); i++)
		offer(completion, call_set_class_name(i), NULL);
}

static void offer_formats(const struct shell_completion *completion)
{
	if (completion->command == COMMAND_REPORT)
		offer_words(completion, "text json html");
	else if (completion->command == COMMAND_COMPARE)
		offer_words(completion, "text json");
	else
		for (enum format format = 0; format_name(format); format++)
			offer(completion, format_name(format), NULL);
}

static void offer_value(struct shell_completion completion, const struct option_row *row)
{
	const char *comma = strrchr(completion.word + completion.kept, ',');

	if (comma)
		completion.kept = (size_t)(comma + 1 - completion.word);
	completion.kept += strspn(completion.word + completion.kept, "!?");

	if (row->set == set_calls || row->set == set_inject || row->set == set_fault)
		offer_calls(&completion, true);
	else if (row->set == set_signals)
		for (int number = 1; number < 32; number++)
			offer(&completion, signal_name(number), NULL);
	else if (row->set == set_status)
		offer_choices(&completion, status_choices);
	else if (row->set == set_color)
		offer_choices(&completion, color_choices);
	else if (row->set == set_redaction)
		offer_choices(&completion, redact_choices);
	else if (row->set == set_weight)
		offer_choices(&completion, weight_choices);
	else if (row->set == set_order)
		offer_choices(&completion, order_choices);
	else if (row->offset == offsetof(struct options, format))
		offer_formats(&completion);
	else if (row->offset == offsetof(struct options, query.describe))
		offer_calls(&completion, false);

	for (size_t i = 0; row->name && i < ARRAY_SIZE(known_values); i++) {
		if (strcmp(known_values[i].option, row->name) != 0)
			continue;
		if (known_values[i].words[0] == ':')
			puts(known_values[i].words);
		else
			offer_words(&completion, known_values[i].words);
	}
}

/* For NAME=VALUE from byte `start` of the word. False if it has no = yet. */
static bool offer_after_equals(struct shell_completion completion, size_t start)
{
	const char *equals = strchr(completion.word + start, '=');

	if (!equals)
		return false;
	completion.kept = (size_t)(equals + 1 - completion.word);

	AUTO_FREE char *name = xstrndup(completion.word + start, completion.kept - 1 - start);
	const struct option_row *row = option_find(completion.command, 0, name);

	if (row)
		offer_value(completion, row);
	return true;
}

static void offer_expression(struct shell_completion completion)
{
	if (offer_after_equals(completion, 0))
		return;
	for (const char *const *name = qualifier_names; *name; name++) {
		AUTO_FREE char *qualifier = xasprintf("%s=", *name);

		if (option_find(completion.command, 0, *name))
			offer(&completion, qualifier, NULL);
	}
	if (completion.word[0])
		offer_value(completion, option_find(completion.command, 0, "trace"));
}

static void offer_options(struct shell_completion completion)
{
	if (completion.word[1] == '-' && offer_after_equals(completion, 2))
		return;
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count;
	     row++) {
		if (!option_is_for(row, completion.command))
			continue;
		if (row->letter)
			offer(&completion, (char[]){'-', row->letter, 0}, row->help);
		if (row->name) {
			AUTO_FREE char *name = xasprintf("--%s", row->name);

			offer(&completion, name, row->help);
		}
	}
}

/* The option that takes the word after this one as its value, or NULL. */
static const struct option_row *awaits_value(enum command command, const char *word)
{
	if (word[1] == '-') {
		const struct option_row *row = option_find(command, 0, word + 2);

		return row && option_needs_value(row) ? row : NULL;
	}
	for (word++; *word; word++) {
		const struct option_row *row = option_find(command, *word, NULL);

		if (row && option_needs_value(row))
			return word[1] ? NULL : row;
	}
	return NULL;
}

void print_completions(char *const *words, size_t count)
{
	size_t last = count - 1;
	enum command command = last ? command_by_word(words[0]) : COMMAND_TRACE;
	struct shell_completion completion = {.command = command, .word = words[last]};
	const struct option_row *row = NULL;

	for (size_t i = command != COMMAND_TRACE; i < last; i++) {
		bool dashes = strcmp(words[i], "--") == 0;

		if (row) {
			row = NULL;
		} else if (words[i][0] == '-' && !dashes) {
			row = awaits_value(command, words[i]);
		} else if (command == COMMAND_TRACE || (command == COMMAND_REPORT && dashes)) {
			printf(":command %zu\n", i + dashes);
			return;
		}
	}
	if (row && row->set == set_expression) {
		offer_expression(completion);
	} else if (row) {
		offer_value(completion, row);
	} else if (completion.word[0] == '-') {
		offer_options(completion);
	} else if (command != COMMAND_TRACE) {
		puts(":files");
	} else {
		printf(":command %zu\n", last);
		for (command = COMMAND_REPLAY; !last && command < COMMAND_COUNT; command++)
			offer(&completion, command_word(command), NULL);
	}
}
