#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"

#define FIRST_DELAY (400 * MILLISECOND)
#define REDRAW_DELAY (100 * MILLISECOND)

/* The cursor is left at the start of the line, so that a message covers the bar. */
static void draw(void *context, uint64_t done, uint64_t total)
{
	static const char full[] = "########################";
	struct progress *progress = context;
	int64_t now = clock_now();
	int width = (int)strlen(full);

	if (now < progress->next)
		return;
	progress->next = now + REDRAW_DELAY;
	progress->drawn = true;
	if (total) {
		double share = (double)MIN(done, total) / (double)total;

		fprintf(stderr, "\r[%-*.*s] %3.0f%%\033[K\r", width, (int)(share * width), full,
			100 * share);
	} else {
		fprintf(stderr, "\r%s read\033[K\r", show_size(done).text);
	}
}

void progress_attach(struct progress *progress, struct read_options *options)
{
	const char *term = getenv("TERM");

	progress->next = clock_now() + FIRST_DELAY;
	if (options->follow || !isatty(STDERR_FILENO) || (term && strcmp(term, "dumb") == 0))
		return;
	options->progress = draw;
	options->progress_context = progress;
}

int progress_read(struct progress *progress, const struct options *options,
		  struct trace_reader *reader, struct sink *sink)
{
	sink = wire_filter(options, sink);

	int status = trace_reader_run(reader, sink);

	if (progress->drawn)
		fputs("\r\033[K", stderr);
	progress->drawn = false;
	if (sink->finish(sink) < 0)
		status = STATUS_FAILED;
	trace_reader_close(reader);
	return status;
}
