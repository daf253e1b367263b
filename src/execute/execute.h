/*
 * replay --execute: does a trace's I/O again, inside a directory.
 *
 * A sink turns the whole trace into a plan: the tree that it found (filetree/), and
 * its calls as steps with their order (schedule.h). The plan follows every link
 * itself, so a step names one entry of one directory, and the kernel is never
 * asked to follow anything (jail.h).
 */
#pragma once

#include "base/buffer.h"
#include "event/sink.h"

struct execute_options {
	const char *directory; /* NULL without --execute */
	const char *speed;     /* as typed; NULL for the default */
	bool dry_run;
	bool cold;
};

struct execute_settings {
	const char *directory;
	double speed; /* 1 is the recorded pace, 0 as fast as possible */
	bool dry_run;
	bool cold; /* drop the files that were built from the page cache */
	bool force;
	bool json;
};

struct execution;

/* Checks the directory, and changes nothing. NULL after printing why. */
struct execution *execution_new(const struct execute_settings *settings);
void execution_free(struct execution *execution);

/* Takes the trace. It belongs to the execution, and must be finished before the run. */
struct sink *execution_sink(struct execution *execution);

/* Builds the tree, makes the calls and appends the outcome to `out`. Returns the exit status. */
int execution_run(struct execution *execution, struct buffer *out);
