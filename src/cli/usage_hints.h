/* Hints for common mistakes on the command line: each says what was probably meant. */
#pragma once

#include "cli/options.h"

/*
 * STATUS_OK if the command to trace could be a program. Otherwise says what was probably meant,
 * and returns the status that the failed exec would have had.
 */
int usage_hint_for_command(const struct options *options);

/* -1 after printing why, if report was given a program where a trace belongs. */
int usage_hint_for_trace_name(const char *name);

/* -1 after printing why, if `word` is one of the command's long options with a single dash. */
int usage_hint_for_dashes(enum command command, const char *word);

/* Whether this is a file with the extension of a binary trace, and no program. */
bool names_a_trace(const char *name);
