/* A set of calls, as -e trace= names one. */
#pragma once

#include "event/event.h"

struct call_set {
	bool has[CALL_COUNT + 1]; /* by id, CALL_FOREIGN included */
	bool all_requests;	  /* %async: every async request, whatever its row */
};

/* Every I/O call except %wait. */
void call_set_default(struct call_set *set);

/*
 * Replaces the set by names, %class, /regex and ! of `expression`. A leading !
 * takes calls out of the default set. -1 after printing why.
 */
int call_set_parse(struct call_set *set, const char *expression);

static inline bool call_set_selects(const struct call_set *set, const struct call_event *call)
{
	return set->has[call->row->id] || (call->async != ASYNC_NONE && set->all_requests);
}

/* The classes with their %, by index; NULL past the last. */
const char *call_set_class_name(size_t index);
