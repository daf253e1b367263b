#include "cli/progress.h"

#include "base/error.h"

static void draw(void *context, uint64_t done, uint64_t total)
{
	progress_show(context, "reading", done, total);
}

void progress_attach(struct progress *progress, struct read_options *options)
{
	if (options->follow)
		return;
	progress_init(progress);
	options->progress = draw;
	options->progress_context = progress;
}

int progress_read(struct progress *progress, const struct options *options,
		  struct trace_reader *reader, struct sink *sink)
{
	sink = wire_filter(options, sink);

	int status = trace_reader_run(reader, sink);

	progress_clear(progress);
	if (sink->finish(sink) < 0)
		status = STATUS_FAILED;
	trace_reader_close(reader);
	return status;
}
