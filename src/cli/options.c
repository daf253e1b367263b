#include "cli/options.h"

static const char *const command_words[COMMAND_COUNT] = {"", "replay", "report", "compare"};

const char *command_word(enum command command)
{
	return command_words[command];
}

enum command command_by_word(const char *word)
{
	for (enum command command = 0; command < COMMAND_COUNT; command++)
		if (strcmp(command_words[command], word) == 0)
			return command;
	return COMMAND_TRACE;
}
