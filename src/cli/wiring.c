#include "cli/wiring.h"

#include <signal.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "cli/unrecorded.h"
#include "import/import.h"
#include "redact/redact.h"

/* The commands hold a reader whatever they read. For an strace log it is one without traces. */
struct opened_log {
	struct trace_reader *reader;
	struct import *import;
	struct progress *progress; /* or NULL */
	struct opened_log *next;
};

static struct opened_log *opened_logs;

static struct opened_log *log_of(const struct trace_reader *reader)
{
	struct opened_log *log;

	LL_SEARCH_SCALAR(opened_logs, log, reader, reader);
	return log;
}

struct sink *wire_filter(const struct options *options, struct sink *next)
{
	if (options->redact.level || options->redact.drops_stacks)
		next = redact_sink_new(&options->redact, next);
	return filter_sink_new(&options->filter, next);
}

static int put_host(struct buffer *out)
{
	struct utsname system;

	if (uname(&system) < 0)
		return fail("cannot find the host name for %%h: %m; write the name out");
	for (const char *next = system.nodename; *next; next++)
		buffer_putc(out, *next == '/' ? '_' : *next);
	return 0;
}

char *wire_expand_name(const char *name)
{
	AUTO_BUFFER struct buffer out = {0};

	/* A command has the shell's expansions, and its own uses for %. */
	if (name[0] == '|')
		return xstrdup(name);
	for (const char *next = name; *next; next++) {
		if (*next != '%' || !next[1] || !strchr("hpr%", next[1])) {
			buffer_putc(&out, *next);
			continue;
		}
		next++;
		if (*next == 'h' && put_host(&out) < 0)
			return NULL;
		if (*next == 'p')
			buffer_put_int(&out, getpid());
		if (*next == 'r')
			buffer_put_int(&out, MAX(capture_rank(), 0));
		if (*next == '%')
			buffer_putc(&out, '%');
	}
	return xstrdup(buffer_string(&out));
}

static int check_not_input(const struct trace_reader *reader, const char *output)
{
	AUTO_FREE char *name = wire_expand_name(output);
	const struct opened_log *log = log_of(reader);

	if (!name)
		return -1;
	if (name[0] != '|' && strcmp(name, "-") != 0 &&
	    (log ? import_reads(log->import, name) : trace_reader_reads(reader, name)))
		return fail("%s is both an input and an output; give -o another name", name);
	return 0;
}

static void draw_progress(void *context, uint64_t done, uint64_t total)
{
	progress_show(context, "reading", done, total);
}

void wire_progress(struct options *options, struct progress *progress)
{
	if (options->read.follow)
		return;
	progress_init(progress);
	options->read.progress = draw_progress;
	options->read.progress_context = progress;
}

static struct trace_reader *open_log(const struct options *options, struct log_names *names)
{
	const struct read_options *read = &options->read;
	struct import_options settings = {options->capture.quiet, read->force, read->progress,
					  read->progress_context};

	if (read->follow) {
		notice("%s is text, and --follow is for a binary trace; pipe a growing log in",
		       names->logs[0].path);
		return NULL;
	}

	struct import *import = import_open(names, &settings);
	struct trace_reader *reader = import ? trace_reader_open(NULL, 0, read) : NULL;

	if (!reader) {
		import_close(import);
		return NULL;
	}

	struct opened_log *log = NEW(struct opened_log);

	*log = (struct opened_log){reader, import, read->progress_context, opened_logs};
	opened_logs = log;
	return reader;
}

static struct trace_reader *open_any(const struct options *options, char *const *names,
				     size_t count)
{
	CLEANUP(log_names_deinit) struct log_names logs = {0};

	for (size_t i = 0; i < count; i++)
		if (log_names_add(&logs, names[i], options->read.force) < 0)
			return NULL;
	if (logs.count)
		return open_log(options, &logs);

	struct read_options read = options->read;

	read.pipes = logs.pipes;
	read.pipe_count = logs.pipe_count;
	return trace_reader_open((const char *const *)names, count, &read);
}

struct trace_reader *wire_open_traces(const struct options *options, char *const *names,
				      size_t count)
{
	/* So that a write fails with a message, and the other outputs are still completed. */
	signal(SIGXFSZ, SIG_IGN);
	if (options->outputs.count > 1)
		signal(SIGPIPE, SIG_IGN);

	struct trace_reader *reader = open_any(options, names, count);

	for (size_t i = 0; reader && i < options->outputs.count; i++)
		if (check_not_input(reader, options->outputs.items[i]) < 0)
			wire_close(TAKE(reader));
	return reader;
}

int wire_read(const struct options *options, struct trace_reader *reader, struct sink *sink)
{
	sink = wire_filter(options, sink);
	if (options->command == COMMAND_REPLAY && !options->capture.quiet)
		sink = unrecorded_sink_new(options, sink);

	int status = wire_run(reader, sink);

	if (options->read.progress)
		progress_clear(options->read.progress_context);
	if (sink->finish(sink) < 0)
		status = STATUS_FAILED;
	wire_close(reader);
	return status;
}

int wire_run(struct trace_reader *reader, struct sink *sink)
{
	const struct opened_log *log = log_of(reader);

	if (!log)
		return trace_reader_run(reader, sink);

	int status = import_run(log->import, sink);

	if (log->progress)
		progress_clear(log->progress);
	if (status != STATUS_FAILED)
		import_explain(log->import);
	return status;
}

struct trace_facts wire_facts(const struct trace_reader *reader, const struct run *run)
{
	const struct opened_log *log = log_of(reader);

	if (!log)
		return *trace_reader_facts(reader, run);

	const struct import_facts *facts = import_facts(log->import);

	return (struct trace_facts){.name = facts->name,
				    .parts = facts->files,
				    .size = facts->size,
				    .damaged = facts->lost_calls};
}

void wire_close(struct trace_reader *reader)
{
	AUTO_FREE struct opened_log *log = log_of(reader);

	if (log) {
		LL_DELETE(opened_logs, log);
		import_close(log->import);
	}
	trace_reader_close(reader);
}
