/* What the commands share: joining sources, filters and sinks as the options say. */
#pragma once

#include "base/progress.h"
#include "cli/options.h"

/* Puts the "Which calls" options and --since and --until before `next`, which it then owns. */
struct sink *wire_filter(const struct options *options, struct sink *next);

/* `name` with %h, %p and %r filled in; the caller frees it. NULL after printing why. */
char *wire_expand_name(const char *name);

/* Makes the readers that are opened from now on draw a bar, which wire_read() takes away. */
void wire_progress(struct options *options, struct progress *progress);

/* Opens saved traces or an strace log, and refuses an -o that is one of them. NULL after printing
 * why. */
struct trace_reader *wire_open_traces(const struct options *options, char *const *names,
				      size_t count);

/* Filters the traces into `sink`, finishes it and closes the reader. Returns the exit status. */
int wire_read(const struct options *options, struct trace_reader *reader, struct sink *sink);

/* As trace_reader_run(), trace_reader_facts() and trace_reader_close(), but for a log too. */
int wire_run(struct trace_reader *reader, struct sink *sink);
struct trace_facts wire_facts(const struct trace_reader *reader, const struct run *run);
void wire_close(struct trace_reader *reader);
