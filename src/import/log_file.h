/* One file of a log: joins the lines that other output broke, and gives each its time. */
#pragma once

#include "import/survey.h"

/* The lines of a whole log that were not understood. */
struct leftovers {
	uint64_t count;
	uint64_t calls; /* those that look like part of a call */
	char *first;	/* where it is, and its text */
};

struct log_file {
	struct log_input input;
	pid_t tid; /* from the name that strace -ff gave it, or 0 */
	const struct log_survey *survey;
	struct leftovers *leftovers;

	struct log_line line; /* the latest; its `time` is on the run's clock */
	struct span text;
	bool interrupted; /* other output broke into it */
	struct buffer head, joined;
	int64_t now, midnight;
};

/* Moves to the next line that is a call, a frame, a signal or an exit. False at the end. */
bool log_file_next(struct log_file *file);
/* Counts the latest line as not understood. */
void log_file_reject(struct log_file *file);
void log_file_close(struct log_file *file);
