/* Internal to the trace reader. A recording is what one writer wrote, over all its parts. */
#pragma once

#include <signal.h>

#include "store/coder.h"
#include "store/reader_state.h"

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

/* Set by SIGINT and SIGTERM during --follow. */
extern volatile sig_atomic_t reading_interrupted;

/* Those that return int return -1 after printing why. */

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
