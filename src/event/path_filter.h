/* Which files -P selects: a file, everything under a directory, or a glob. */
#pragma once

#include "event/event.h"

struct path_filter;

/* Relative patterns start at the working directory. NULL after printing why. */
struct path_filter *path_filter_new(const char *const *patterns, size_t count);
void path_filter_free(struct path_filter *filter);

/* Whether any file that the call names, uses or returns is selected. */
bool path_filter_matches(const struct path_filter *filter, const struct call_event *call);
