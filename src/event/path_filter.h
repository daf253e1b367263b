/* Which files -P selects: a file, everything under a directory, or a glob. */
#pragma once

#include "event/event.h"

struct path_filter;

/*
 * Relative patterns start at the working directory; a glob without a slash
 * matches a name in any directory. The patterns are borrowed. NULL after printing why.
 */
struct path_filter *path_filter_new(const char *const *patterns, size_t count);
void path_filter_free(struct path_filter *filter);

/* Lets relative patterns start at `directory` too: where a saved trace was recorded. */
void path_filter_add_start(struct path_filter *filter, const char *directory);

/* Whether any file that the call names, uses or returns is selected, or written as a pattern is. */
bool path_filter_matches(const struct path_filter *filter, const struct call_event *call);

/* Prints a notice for each pattern that has matched nothing, at most once. */
void path_filter_tell_unmatched(struct path_filter *filter);
