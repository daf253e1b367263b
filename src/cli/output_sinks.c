/* Opens the outputs that outputs.c has planned. */
#include "base/output.h"
#include "cli/endings.h"
#include "cli/outputs.h"
#include "cli/split.h"
#include "event/tee.h"

/* Keeps a command running while two sinks write to it, and waits for it after them. */
struct shared_pipe {
	struct sink sink;
	struct sink *writers;
	struct output output;
};

static int shared_pipe_write(struct sink *sink, const struct event *event)
{
	struct sink *writers = container_of(sink, struct shared_pipe, sink)->writers;

	return writers->write(writers, event);
}

static int shared_pipe_flush(struct sink *sink, enum flush_reason reason)
{
	return sink_flush(container_of(sink, struct shared_pipe, sink)->writers, reason);
}

static int shared_pipe_finish(struct sink *sink)
{
	AUTO_FREE struct shared_pipe *shared = container_of(sink, struct shared_pipe, sink);
	int result = shared->writers->finish(shared->writers);

	return output_close(&shared->output) < 0 ? -1 : result;
}

static struct sink *open_direct(const struct planned_output *output, const struct options *options)
{
	struct destination to = {output->name, options->append};
	bool splits = options->separate && is_file_name(output->name) &&
		      (output->format == FORMAT_TEXT || output->format == FORMAT_JSON);
	struct sink *sinks[2];

	if (!output->events)
		return summary_sink_open(&to, options->summary_order);
	sinks[0] = splits ? split_sink_open(output->format, &to, options)
			  : format_open(output->format, &to, options);
	if (!sinks[0] || !output->summary)
		return sinks[0];

	/* The table follows the lines, whose sink is finished first. */
	to.append |= !splits;
	sinks[1] = summary_sink_open(&to, options->summary_order);
	if (sinks[1])
		return tee_sink_new(sinks, ARRAY_SIZE(sinks));
	sinks[0]->finish(sinks[0]);
	return NULL;
}

static struct sink *open_output(const struct planned_output *output, const struct options *options)
{
	if (!is_command_name(output->name) || !output->events || !output->summary)
		return open_direct(output, options);

	AUTO_FREE struct shared_pipe *shared = NEW(struct shared_pipe);

	if (output_open(&shared->output, output->name, 0) < 0)
		return NULL;

	AUTO_FREE char *name = xasprintf("/proc/self/fd/%d", shared->output.fd);
	struct planned_output by_fd = *output;

	by_fd.name = name;
	shared->sink = (struct sink){shared_pipe_write, shared_pipe_flush, shared_pipe_finish};
	shared->writers = open_direct(&by_fd, options);
	if (shared->writers)
		return &TAKE(shared)->sink;
	output_close(&shared->output);
	return NULL;
}

struct sink *output_plan_open(const struct output_plan *plan, const struct options *options)
{
	AUTO_FREE struct sink **sinks = xcalloc(plan->count, sizeof(*sinks));

	for (size_t i = 0; i < plan->count; i++) {
		sinks[i] = open_output(&plan->outputs[i], options);
		if ((options->capture.account || options->read.account) &&
		    plan->outputs[i].format != FORMAT_BINARY)
			sinks[i] = without_account(sinks[i]);
		if (sinks[i])
			continue;
		while (i--)
			sinks[i]->finish(sinks[i]);
		return NULL;
	}
	return with_path_notices(options, tee_sink_new(sinks, plan->count));
}
