/* The outputs of a live run or a replay: what -o, --format, -c and -ff ask for together. */
#pragma once

#include "cli/format.h"

struct planned_output {
	char *name; /* as in struct destination */
	enum format format;
	bool events;  /* false where -c leaves only the table */
	bool summary; /* the table of -c and -C */
};

struct output_plan {
	struct planned_output *outputs;
	size_t count;
};

bool is_command_name(const char *name);
/* A regular file, or a name that will become one. */
bool is_file_name(const char *name);

/* Checks the options and touches no file. -1 after printing why; deinit it either way. */
int output_plan_init(struct output_plan *plan, const struct options *options);
void output_plan_deinit(struct output_plan *plan);

/* The first output that gets events in this format, or NULL. */
const struct planned_output *output_plan_find(const struct output_plan *plan, enum format format);
bool output_plan_has_binary_stdout(const struct output_plan *plan);
/* Whether a terminal gets a line for each call, as the call ends. */
bool output_plan_has_lines_on_terminal(const struct output_plan *plan);

/* For the commands that write no events. `who` names one. -1 after printing why. */
int check_text_or_json(const struct options *options, const char *who);
/* The same for those with one output, on stdout by default. The caller frees its name. */
int plan_single_output(struct planned_output *output, const struct options *options,
		       const char *who);

/* Opens them all as one sink. NULL after printing why. */
struct sink *output_plan_open(const struct output_plan *plan, const struct options *options);
