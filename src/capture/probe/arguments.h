/* The values of a probe's arguments, in a task that is stopped at it. */
#pragma once

#include "capture/probe/breakpoints.h"
#include "tracee/registers.h"

/* Release the result. A string longer than `limit` is cut, and ends in "...". */
void probe_fetch(struct probe_event *probe, const struct hit *hit,
		 const struct registers *registers, struct memory *memory, size_t limit);
void probe_release(struct probe_event *probe);
