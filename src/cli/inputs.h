/* What replay, report and compare read: saved traces, or one strace log. */
#pragma once

#include "base/progress.h"
#include "cli/options.h"

struct inputs;

/* Makes the inputs that are opened from now on draw a bar, which inputs_run() takes away. */
void inputs_show_progress(struct options *options, struct progress *progress);

/* Also refuses an -o that is one of them. NULL after printing why. */
struct inputs *inputs_open(const struct options *options, char *const *names, size_t count);

/* Filters the events into `sink`, finishes it and closes the inputs. Returns the exit status. */
int inputs_read(const struct options *options, struct inputs *inputs, struct sink *sink);

/* As trace_reader_run(), trace_reader_facts() and trace_reader_close(), but for a log too. */
int inputs_run(struct inputs *inputs, struct sink *sink);
struct trace_facts inputs_facts(const struct inputs *inputs, const struct run *run);
void inputs_close(struct inputs *inputs);
