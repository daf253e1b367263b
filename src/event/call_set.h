/* A set of calls, as -e trace= names one. */
#pragma once

#include "event/call.h"

struct call_set {
	bool has[CALL_COUNT + 1]; /* by id, CALL_FOREIGN included */
};

/* Every I/O call except %wait. */
void call_set_default(struct call_set *set);

/* Replaces the set by names, %class, /regex and ! of `expression`. -1 after printing why. */
int call_set_parse(struct call_set *set, const char *expression);
