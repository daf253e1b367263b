/* What every command does between its source and its outputs. */
#pragma once

#include "cli/options.h"

/* Puts the "Which calls" options and --since and --until before `next`, which it then owns. */
struct sink *wire_filter(const struct options *options, struct sink *next);

/* `name` with %h, %p and %r filled in; the caller frees it. NULL after printing why. */
char *wire_expand_name(const char *name);
