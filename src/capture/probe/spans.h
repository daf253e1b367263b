/* Pairs probes into spans, and knows which of them each thread is working for. */
#pragma once

#include "capture/probe/sites.h"

/* Zero-initialise both. */
struct span_thread {
	struct open_span *held; /* outermost first */
	size_t depth;
	struct text **tag; /* set by the owner; kept equal to the innermost span's */
};

/* The keyed spans of one address space, oldest first. */
struct span_table {
	struct open_span *open;
};

/*
 * Acts on a probe. Returns the tag for its own event, with a reference, or NULL. Adds to
 * `*lost` the spans that were dropped to bound memory, or had a key that could not be read.
 */
struct text *spans_fire(struct span_table *table, struct span_thread *thread,
			const struct probe_site *site, const struct probe_event *probe,
			uint64_t *lost);

/* Its keyed spans stay open for other threads. */
void span_thread_clear(struct span_thread *thread);
/* Threads that hold its spans let go of them. */
void span_table_clear(struct span_table *table);
