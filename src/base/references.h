/*
 * The reference counts of what events point to. One thread at a time works with them, until the
 * outputs are closed beside the stop loop. Only that rare case pays for atomic operations.
 */
#pragma once

#include "base/util.h"

/* Set before the second thread starts, and never cleared. */
extern bool references_are_shared;

static inline void reference_take(uint32_t *count)
{
	if (references_are_shared)
		__atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
	else
		++*count;
}

/* True if it was the last. */
static inline bool reference_drop(uint32_t *count)
{
	return (references_are_shared ? __atomic_sub_fetch(count, 1, __ATOMIC_ACQ_REL)
				      : --*count) == 0;
}
