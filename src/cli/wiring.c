#include "cli/wiring.h"

#include <signal.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/unrecorded.h"

struct sink *wire_filter(const struct options *options, struct sink *next)
{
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

	if (!name)
		return -1;
	if (name[0] != '|' && strcmp(name, "-") != 0 && trace_reader_reads(reader, name))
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

struct trace_reader *wire_open_traces(const struct options *options, char *const *names,
				      size_t count)
{
	/* So that a write fails with a message, and the other outputs are still completed. */
	signal(SIGXFSZ, SIG_IGN);
	if (options->outputs.count > 1)
		signal(SIGPIPE, SIG_IGN);

	struct trace_reader *reader =
		trace_reader_open((const char *const *)names, count, &options->read);

	for (size_t i = 0; reader && i < options->outputs.count; i++)
		if (check_not_input(reader, options->outputs.items[i]) < 0)
			trace_reader_close(TAKE(reader));
	return reader;
}

int wire_read(const struct options *options, struct trace_reader *reader, struct sink *sink)
{
	sink = wire_filter(options, sink);
	if (options->command == COMMAND_REPLAY && !options->capture.quiet)
		sink = unrecorded_sink_new(options, sink);

	int status = trace_reader_run(reader, sink);

	if (options->read.progress)
		progress_clear(options->read.progress_context);
	if (sink->finish(sink) < 0)
		status = STATUS_FAILED;
	trace_reader_close(reader);
	return status;
}
