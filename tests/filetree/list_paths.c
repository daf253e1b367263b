/* Prints what the run in a trace did to each path. */
#include <stdio.h>

#include "filetree/events.h"
#include "store/store.h"

static struct filetree *files;

static int add(struct sink *sink, const struct event *event)
{
	(void)sink;
	filetree_add(files, event);
	return 0;
}

static void print(void *out, const struct path_history *history)
{
	static const char *const words[] = {"read", "created", "changed", "removed", "missing"};

	fputs(history->path ?: "?", out);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (history->uses >> i & 1)
			fprintf(out, " %s", words[i]);
	fputs(history->exists ? "\n" : " (gone)\n", out);
}

int main(int argc, const char **argv)
{
	struct trace_reader *reader =
		trace_reader_open(argv + 1, argc - 1, &(struct read_options){0});

	if (!reader)
		return 1;
	files = filetree_new();

	int status = trace_reader_run(reader, &(struct sink){.write = add});

	filetree_visit(files, print, stdout);
	filetree_free(files);
	trace_reader_close(reader);
	return status;
}
