/*
 * Internal to the trace reader. A source yields events in order: one recording's from
 * files, or all that come down one stream. The reader merges the sources.
 */
#pragma once

#include "store/recording.h"

struct event_source {
	struct trace_reader *reader;
	const struct extent *extent; /* NULL for a stream */
	struct scanner scanner;
	struct buffer contents;
	struct recording *open;	     /* those that may have more blocks */
	struct recording *recording; /* the one whose block is being read, or NULL */
	struct recording *latest;    /* the one that had the latest block */
	struct input later_part;     /* one that --follow found */
	bool saw_writer, writer_is_gone;
	unsigned pauses;    /* while no writer was seen */
	struct event event; /* the next to be sent */
	int64_t time;	    /* its event_time() */
};

/* All of these return -1 after printing why. */

int source_init_files(struct event_source *source, const struct extent *first);
/* Takes over the scanner's memory. */
int source_init_stream(struct event_source *source, struct scanner *scanner);
/* Reads the source's next event. Returns 1, or 0 at its end. */
int source_advance(struct event_source *source);
void source_deinit(struct event_source *source);
