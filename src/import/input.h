/* The lines of one log file or pipe, with a bounded look ahead. */
#pragma once

#include "import/span.h"

enum { LOG_LINE_LIMIT = 16 << 20, LOG_LOOK_AHEAD = 1 << 20 };

struct log_input {
	const char *name;
	int fd;
	struct buffer window;
	size_t start;	/* of the next line in the window */
	uint64_t lines; /* taken so far */
	uint64_t bytes; /* likewise */
	bool ended, failed;
};

/*
 * Both give a line without its ending, which lasts until the next call. False at the end, or after
 * printing why and setting `failed`.
 */
bool log_input_take(struct log_input *input, struct span *line);
/* Start with *ahead at 0. It is also false past LOG_LOOK_AHEAD. */
bool log_input_peek(struct log_input *input, size_t *ahead, struct span *line);
void log_input_close(struct log_input *input);
