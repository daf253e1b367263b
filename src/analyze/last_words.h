/* What a process's standard error says of a failed call. */
#pragma once

#include "analyze/suspects.h"

struct mention {
	bool names;	    /* the words hold the name */
	bool with_error;    /* ... on a line that also tells of the error */
	bool tells_error;   /* some line tells of the error */
	struct text *place; /* the one that they name by a path with a slash; or NULL */
};

struct mention find_mention(const char *words, const struct suspect_name *suspect);
