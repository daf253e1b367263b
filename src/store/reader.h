/*
 * Internal to the trace reader. A recording is what one writer wrote, over all its parts.
 * A source yields events in order: one recording's from files, or all that come down
 * one stream. The reader merges the sources.
 */
#pragma once

#include <signal.h>

#include "store/catalog.h"
#include "store/coder.h"
#include "store/schema.h"

struct recording {
	uint64_t id;
	int64_t origin;
	uint32_t next_sequence;
	unsigned last_flags; /* of the latest block */
	struct trace_facts facts;
	struct coder coder;
	struct coded_run *last_run; /* of the latest event sent to the sink */
	int64_t last_time;
	struct gap_event gap; /* sent before the next event if `reason` is set; owns that */
	struct recording *next_open;
	struct recording *next; /* of all */
};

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

struct trace_reader {
	struct read_options options;
	struct catalog catalog;
	struct schema schema;
	ZSTD_DCtx *zstd;
	struct sink *sink;
	struct event_source *sources;
	size_t source_count;
	struct recording *recordings;
	size_t recording_count;
	struct recording **run_recordings; /* by the index of each run sent to the sink */
	size_t run_count, run_capacity;
	int64_t base; /* the wall-clock time that events count from */
	bool merged;
	bool damaged;
	uint64_t bytes_read;
};

/* Set by SIGINT and SIGTERM during --follow. */
extern volatile sig_atomic_t reading_interrupted;

/* All of these return -1 after printing why. */

int source_init_files(struct event_source *source, const struct extent *first);
/* Takes over the scanner's memory. */
int source_init_stream(struct event_source *source, struct scanner *scanner);
/* Reads the source's next event. Returns 1, or 0 at its end. */
int source_advance(struct event_source *source);
void source_deinit(struct event_source *source);

/* NULL after printing why. */
struct recording *recording_new(struct trace_reader *reader, const struct block_header *header,
				const char *name);
/* Notes what is missing before the scanner's block. Returns 1 to read it, 0 to pass it over. */
int recording_take_block(struct trace_reader *reader, struct recording *recording,
			 const struct scanner *scanner);
/* Says on stderr what is missing, and queues a gap event. */
int recording_damaged(struct trace_reader *reader, struct recording *recording, const char *name,
		      const char *format, ...) PRINTF_LIKE(4, 5);
/* Sends the event, after its run's header and any gap that waits. */
int recording_send(struct trace_reader *reader, struct recording *recording,
		   const struct event *event);
/* No more blocks will come. `scanner` is where the last one was. */
int recording_close(struct trace_reader *reader, struct recording *recording,
		    const struct scanner *scanner);
void recording_free(struct recording *recording);
