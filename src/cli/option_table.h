/* options.def as C data. */
#pragma once

#include "cli/setters.h"

struct option_row {
	const char *heading; /* a row with a heading has nothing else */
	const char *name;
	const char *value;
	char letter;
	unsigned commands; /* a bit per enum command */
	int (*set)(const struct option_setting *setting);
	size_t offset; /* of its field in struct options */
	const char *help;
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

static inline bool option_is_for(const struct option_row *row, enum command command)
{
	return row->commands >> command & 1;
}

static inline bool option_needs_value(const struct option_row *row)
{
	return row->value && row->value[0] != '[';
}

/* The command's row with this name or, if `name` is NULL, this letter. NULL if there is none. */
const struct option_row *option_find(enum command command, char letter, const char *name);

/* `spelled` is the option as the user wrote it. -1 after printing why. */
int option_apply(struct options *options, const struct option_row *row, const char *spelled,
		 const char *value);

/* Says why the command has no such option, and what to write instead. Returns -1. */
int option_refuse(enum command command, char letter, const char *name);

/* The setter of -e. It is here because -e NAME=VALUE applies the table's row for --NAME. */
setter set_expression;
