/* Plans the patches of a whole process. It may be running, and nothing here changes it. */
#pragma once

#include "capture/detached/journal.h"
#include "capture/detached/scan.h"

#define GENERATES_CALLS "it makes system calls from code that it has generated"

struct planner {
	struct code_scanner scanner;
	char place[96];		  /* " (FILE+OFFSET)" of the last plan's obstacle, or empty */
	const uint8_t *is_wanted; /* by a call's number */
};

/* Adds to the journal what it lacks. Returns why some call could not be seen, or NULL. */
const char *plan_process(struct planner *planner, struct journal_copy *journal, pid_t tid,
			 const struct mappings *mappings);
/* Whether the code in this range, which has just become executable, calls for a new plan. */
bool plan_is_outdated(struct planner *planner, const struct journal_copy *journal, pid_t tid,
		      uint64_t start, uint64_t size);
/* Changes whenever the code that is mapped from files does. */
uint64_t plan_digest(const struct mappings *mappings);
