/* What iotrace says about its own options. */
#pragma once

#include "cli/options.h"

/* Each writes to stdout, which the caller flushes. */
void print_help(enum command command);

/*
 * For the shell's completion. `words` are the arguments so far, the last being
 * the one to complete. Prints a candidate a line, with a tab before any
 * description; or one of :files, :directories, :processes, :users, :variables, and
 * ":command N" when words[N] starts the traced command.
 */
void print_completions(char *const *words, size_t count);
