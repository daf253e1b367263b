#pragma once

#include "store/store.h"

/*
 * The wall-clock time of the last event in these files and directories. It decodes only the
 * last blocks of each recording. -1 after printing why.
 */
int traces_find_end(const char *const *names, size_t count, const struct read_options *options,
		    int64_t *end);
