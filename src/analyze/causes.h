/* From tallies to findings: the calls of one rule that one piece of code made are one finding. */
#pragma once

#include "analyze/tallies.h"

/* Zero-initialise it. */
struct finding_list {
	struct finding *items; /* by falling time */
	size_t count, capacity;
};

/* Fills the empty list from both sets, which it leaves unchanged. The sites must be resolved. */
void causes_find(struct finding_list *findings, const struct tallies *ended,
		 const struct tallies *ongoing, const char *cwd);
void finding_list_clear(struct finding_list *findings);
