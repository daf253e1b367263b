/* The grammar of one line of strace's output. */
#pragma once

#include "event/event.h"
#include "import/span.h"

enum line_type {
	LINE_UNKNOWN,
	LINE_REMARK, /* blank, or strace's own: "Process 7 attached", a dump, the table of -c */
	LINE_FRAME,  /* of -k */
	LINE_CALL,
	LINE_RESUMED,
	LINE_SIGNAL, /* `body` is what stands between the dashes */
	LINE_EXIT,   /* likewise */
};

enum line_ending {
	ENDING_NONE, /* other output, or the end of the log, broke in */
	ENDING_UNFINISHED,
	ENDING_RESULT,
};

enum line_clock { TIME_NONE, TIME_OF_DAY, TIME_EPOCH, TIME_RELATIVE };

struct log_result {
	bool returned, injected;
	int64_t value;	  /* as the kernel gives it: minus the errno on failure */
	int64_t dur;	  /* or NONE */
	struct span note; /* of -y */
	bool deleted;
	struct span remark; /* what follows the value, as poll's "([{fd=3, revents=POLLIN}])" */
};

struct log_line {
	enum line_type type;
	pid_t tid;	/* or 0 */
	bool bracketed; /* "[pid 7]", as on stderr */
	struct span comm;
	enum line_clock clock;
	int64_t time;
	int number;		/* of -n, or NONE */
	bool narrow_ip;		/* -i gave a 32-bit address */
	struct span name;	/* of the call */
	const struct call *row; /* NULL for a call that is not in the table */
	struct span body;	/* the arguments */
	enum line_ending ending;
	struct log_result result;
};

void line_parse(struct log_line *line, struct span text);
/* Takes `text` as the rest of a call's line: sets `body`, `ending` and `result`. */
void line_parse_ending(struct log_line *line, struct span text);
/* Looks for a call's line behind other output that had no newline. */
bool line_parse_within(struct log_line *line, struct span text);

static inline bool line_is_whole_call(const struct log_line *line)
{
	return (line->type == LINE_CALL || line->type == LINE_RESUMED) && line->ending;
}
