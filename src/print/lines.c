#include "print/lines.h"

static int lines_flush(struct sink *sink, UNUSED enum flush_reason reason)
{
	return output_flush(&container_of(sink, struct lines, sink)->output);
}

int lines_finish(struct sink *sink)
{
	struct lines *lines = container_of(sink, struct lines, sink);
	int result = output_close(&lines->output);

	for (size_t i = 0; lines->stacks && i < STACK_CACHE_SIZE; i++)
		buffer_deinit(&lines->stacks[i].text);
	free(lines->stacks);
	late_names_deinit(&lines->names);
	free(lines);
	return result;
}

int lines_open(struct lines *lines, const struct destination *to,
	       const struct print_options *options)
{
	lines->sink.flush = lines_flush;
	lines->sink.finish = lines_finish;
	lines->options = *options;
	return output_open(&lines->output, to->name, to->append ? OUTPUT_APPEND : 0);
}

int lines_begin(struct lines *lines, const struct event *event)
{
	if (event->type == EVENT_NAME) {
		late_names_add(&lines->names, &event->name);
		lines->names_seen++;
	}
	return lines->output.started ? 0 : output_start(&lines->output);
}

void lines_put_stack(struct lines *lines, struct printer *printer,
		     void (*format)(struct printer *printer, const struct late_names *names))
{
	const struct stack *stack = printer->event->stack;

	if (!stack)
		return;
	if (!lines->stacks)
		lines->stacks = xcalloc(STACK_CACHE_SIZE, sizeof(*lines->stacks));

	struct cached_stack *cached = &lines->stacks[stack->serial % STACK_CACHE_SIZE];
	size_t start = printer->out->size;

	if (cached->text.size && cached->serial == stack->serial &&
	    cached->names_seen == lines->names_seen) {
		buffer_put(printer->out, cached->text.data, cached->text.size);
		return;
	}
	format(printer, &lines->names);
	cached->serial = stack->serial;
	cached->names_seen = lines->names_seen;
	cached->text.size = 0;
	buffer_put(&cached->text, printer->out->data + start, printer->out->size - start);
}
