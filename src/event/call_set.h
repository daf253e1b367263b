/* A set of calls, as -e trace= names one. */
#pragma once

#include "event/event.h"

struct call_set {
	bool has[CALL_COUNT + 1]; /* by id, CALL_FOREIGN included */
	/* enum call_class: the classes that were named, and those that a ! took out. */
	unsigned classes, excluded_classes;
};

/* Every I/O call except %wait. */
void call_set_default(struct call_set *set);

/*
 * Replaces the set by names, %class, /regex and ! of `expression`. A leading !
 * takes calls out of the default set. -1 after printing why.
 */
int call_set_parse(struct call_set *set, const char *expression);

/* By what the table does not know: that it is a request, or has a newer release's row. */
bool call_set_selects_unusual(const struct call_set *set, const struct call_event *call);

static inline bool call_set_selects(const struct call_set *set, const struct call_event *call)
{
	if (call->async != ASYNC_NONE || call->row->id == CALL_FOREIGN)
		return call_set_selects_unusual(set, call);
	return set->has[call->row->id];
}

/* The classes with their %, by index; NULL past the last. */
const char *call_set_class_name(size_t index);
