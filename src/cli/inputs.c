#include "cli/inputs.h"

#include <signal.h>

#include "base/error.h"
#include "cli/unrecorded.h"
#include "cli/wiring.h"
#include "import/import.h"

/* Exactly one of the first two is set. */
struct inputs {
	struct trace_reader *traces;
	struct import *log;
	struct progress *progress; /* or NULL */
};

static void draw_progress(void *context, uint64_t done, uint64_t total)
{
	progress_show(context, "reading", done, total);
}

void inputs_show_progress(struct options *options, struct progress *progress)
{
	if (options->read.follow)
		return;
	progress_init(progress);
	options->read.progress = draw_progress;
	options->read.progress_context = progress;
}

static struct import *open_log(const struct options *options, struct log_names *names)
{
	const struct read_options *read = &options->read;

	if (read->follow) {
		notice("%s is text, and --follow is for a binary trace; pipe a growing log in",
		       names->logs[0].path);
		return NULL;
	}
	return import_open(names, &(struct import_options){options->capture.quiet, read->force,
							   read->progress, read->progress_context});
}

static int open_source(struct inputs *inputs, const struct options *options, char *const *names,
		       size_t count)
{
	CLEANUP(log_names_deinit) struct log_names logs = {0};
	struct read_options read = options->read;

	for (size_t i = 0; i < count && !logs.other; i++)
		if (log_names_add(&logs, names[i], read.force) < 0)
			return -1;
	read.held_name = logs.other;
	read.held_fd = logs.other_fd;
	if (logs.count)
		inputs->log = open_log(options, &logs);
	else
		inputs->traces = trace_reader_open((const char *const *)names, count, &read);
	return inputs->log || inputs->traces ? 0 : -1;
}

static int check_not_input(const struct inputs *inputs, const char *output)
{
	AUTO_FREE char *name = wire_expand_name(output);

	if (!name)
		return -1;
	if (name[0] != '|' && strcmp(name, "-") != 0 &&
	    (inputs->log ? import_reads(inputs->log, name)
			 : trace_reader_reads(inputs->traces, name)))
		return fail("%s is both an input and an output; give -o another name", name);
	return 0;
}

struct inputs *inputs_open(const struct options *options, char *const *names, size_t count)
{
	struct inputs *inputs = NEW(struct inputs);

	/* So that a write fails with a message, and the other outputs are still completed. */
	signal(SIGXFSZ, SIG_IGN);
	if (options->outputs.count > 1)
		signal(SIGPIPE, SIG_IGN);
	inputs->progress = options->read.progress_context;

	int result = open_source(inputs, options, names, count);

	for (size_t i = 0; result == 0 && i < options->outputs.count; i++)
		result = check_not_input(inputs, options->outputs.items[i]);
	if (result < 0)
		inputs_close(TAKE(inputs));
	return inputs;
}

int inputs_run(struct inputs *inputs, struct sink *sink)
{
	int status = inputs->log ? import_run(inputs->log, sink)
				 : trace_reader_run(inputs->traces, sink);

	if (inputs->progress)
		progress_clear(inputs->progress);
	if (inputs->log && status != STATUS_FAILED)
		import_explain(inputs->log);
	return status;
}

int inputs_read(const struct options *options, struct inputs *inputs, struct sink *sink)
{
	sink = wire_filter(options, sink);
	if (options->command == COMMAND_REPLAY && !options->capture.quiet)
		sink = unrecorded_sink_new(options, sink);

	int status = inputs_run(inputs, sink);

	if (sink->finish(sink) < 0)
		status = STATUS_FAILED;
	inputs_close(inputs);
	return status;
}

struct trace_facts inputs_facts(const struct inputs *inputs, const struct run *run)
{
	if (inputs->traces)
		return *trace_reader_facts(inputs->traces, run);

	const struct import_facts *facts = import_facts(inputs->log);

	return (struct trace_facts){.name = facts->name,
				    .parts = facts->files,
				    .size = facts->size,
				    .damaged = facts->lost_calls};
}

void inputs_close(struct inputs *inputs)
{
	if (!inputs)
		return;
	import_close(inputs->log);
	trace_reader_close(inputs->traces);
	free(inputs);
}
