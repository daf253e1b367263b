/* How an option's value is read and stored. Each setter returns 0, or -1 after printing why. */
#pragma once

#include "cli/options.h"

struct option_setting {
	struct options *options;
	void *field;
	const char *spelled; /* the option as the user wrote it, for messages */
	const char *value;   /* NULL if there is none; lives as long as the options */
};

/* A word that a value may be. A list of them ends with a NULL word. */
struct choice {
	const char *word;
	int value;
};

extern const struct choice color_choices[], weight_choices[], order_choices[], status_choices[];
extern const struct choice redact_choices[];

/* The value, not negative, of `word` among the choices; or -1 after printing why. */
int choose(const struct option_setting *setting, const char *word, const struct choice *choices);

/* Says that the value is not what was `wanted`. Returns -1. */
int refuse_value(const struct option_setting *setting, const char *wanted);

void string_list_add(struct string_list *list, const char *string);

typedef int setter(const struct option_setting *setting);

/* setters.c: numbers, words and lists. */
setter set_flag, set_count, set_positive, set_string, set_list;
setter set_string_limit, set_column, set_stack_depth;
setter set_output, set_json, set_color, set_weight, set_order, set_redaction;
setter set_fast, set_no_fast;

/* set_files.c and set_ids.c */
setter set_file_uses, set_pids, set_traced_fds;

/* set_time.c */
setter set_duration, set_threshold, set_moment, set_rotate;

/* set_qualifier.c: -e, and the long options that strace has for its qualifiers. */
setter set_calls, set_signals, set_status, set_successful, set_failed, set_fds;
setter set_inject, set_fault, set_abbrev, set_quiet, set_decode_fds, set_hex;
setter set_timestamps, set_relative_times, set_call_times, set_decode_pids, set_stack_trace;

/* What may stand before the = of -e; NULL-terminated. */
extern const char *const qualifier_names[];
/* The qualifier that an abbreviation stands for; any other word is returned as it is. */
const char *full_qualifier(const char *name);
/* Says why -e has no such qualifier. Returns -1. */
int refuse_qualifier(const char *name);
