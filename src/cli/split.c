#include "cli/split.h"

#include <libgen.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"

/* Each open file has a buffer as well as an fd. */
enum { MOST_OPEN_FILES = 1024 };

struct thread_file {
	pid_t tid;
	const struct run *run;
	struct sink *sink; /* NULL while closed */
	bool begun;	   /* the file exists: open it again to append */
	bool exited;
	size_t slot; /* in `open` */
	uint64_t last_use;
	UT_hash_handle hh;
};

struct split {
	struct sink sink;
	enum format format;
	struct options options;
	char *name;
	bool append;
	struct thread_file *files;
	struct thread_file *open[MOST_OPEN_FILES];
	size_t open_count, open_limit;
	uint64_t uses;
};

static int close_file(struct split *split, struct thread_file *file)
{
	struct sink *sink = TAKE(file->sink);

	split->open[file->slot] = split->open[--split->open_count];
	split->open[file->slot]->slot = file->slot;
	return sink->finish(sink);
}

static int close_idlest(struct split *split)
{
	struct thread_file *idlest = split->open[0];

	for (size_t i = 1; i < split->open_count; i++)
		if (split->open[i]->last_use < idlest->last_use)
			idlest = split->open[i];
	return close_file(split, idlest);
}

static int open_file(struct split *split, struct thread_file *file)
{
	AUTO_FREE char *name = xasprintf("%s.%d", split->name, file->tid);
	struct destination to = {name, split->append || file->begun};
	struct event header = {.type = EVENT_HEADER, .run = file->run, .cpu = NONE};
	/* Text shows nothing of a header, and JSON must have only one. */
	bool needs_header = !file->begun || split->format == FORMAT_TEXT;

	if (split->open_count == split->open_limit && close_idlest(split) < 0)
		return -1;
	file->sink = format_open(split->format, &to, &split->options);
	if (!file->sink)
		return -1;
	file->begun = true;
	file->slot = split->open_count++;
	split->open[file->slot] = file;
	return needs_header ? file->sink->write(file->sink, &header) : 0;
}

static int write_to(struct split *split, struct thread_file *file, const struct event *event)
{
	if (!file->sink && open_file(split, file) < 0)
		return -1;
	file->last_use = ++split->uses;
	if (file->sink->write(file->sink, event) < 0)
		return -1;
	return file->exited ? close_file(split, file) : 0;
}

static struct thread_file *file_of(struct split *split, pid_t tid, const struct run *run)
{
	struct thread_file *file;

	HASH_FIND_INT(split->files, &tid, file);
	if (!file) {
		file = NEW(struct thread_file);
		file->tid = tid;
		HASH_ADD_INT(split->files, tid, file);
	}
	file->run = run;
	return file;
}

/* A gap concerns every living thread, and the end tells each JSON file that it is whole. */
static int write_to_all(struct split *split, const struct event *event)
{
	bool also_exited = event->type == EVENT_END && split->format == FORMAT_JSON;
	bool written = false;

	for (struct thread_file *file = split->files; file; file = file->hh.next) {
		if (file->run != event->run || (file->exited && !also_exited))
			continue;
		if (write_to(split, file, event) < 0)
			return -1;
		written = true;
	}
	if (!written && event->type == EVENT_GAP)
		return write_to(split, file_of(split, event->run->pid, event->run), event);
	return 0;
}

static int split_write(struct sink *sink, const struct event *event)
{
	struct split *split = container_of(sink, struct split, sink);

	if (event->type == EVENT_HEADER)
		return 0;
	if (!event->tid)
		return write_to_all(split, event);

	struct thread_file *file = file_of(split, event->tid, event->run);

	file->exited = event->type == EVENT_EXIT;
	return write_to(split, file, event);
}

static int split_flush(struct sink *sink, enum flush_reason reason)
{
	struct split *split = container_of(sink, struct split, sink);

	for (size_t i = 0; i < split->open_count; i++)
		if (sink_flush(split->open[i]->sink, reason) < 0)
			return -1;
	return 0;
}

static int split_finish(struct sink *sink)
{
	struct split *split = container_of(sink, struct split, sink);
	int result = 0;

	while (split->open_count)
		if (close_file(split, split->open[split->open_count - 1]) < 0)
			result = -1;
	HASH_RELEASE(split->files, free);
	free(split->name);
	free(split);
	return result;
}

struct sink *split_sink_open(enum format format, const struct destination *to,
			     const struct options *options)
{
	AUTO_FREE char *example = xasprintf("%s.1", to->name);
	const char *directory = dirname(example);
	struct rlimit fds = {0};

	if (access(directory, W_OK | X_OK) < 0 || getrlimit(RLIMIT_NOFILE, &fds) < 0) {
		notice("cannot write to %s.TID: %m; choose another place with -o", to->name);
		return NULL;
	}

	struct split *split = NEW(struct split);

	*split = (struct split){
		.sink = {split_write, split_flush, split_finish},
		.format = format,
		.options = *options,
		.name = xstrdup(to->name),
		.append = to->append,
		.open_limit = MIN(fds.rlim_cur / 4 + 1, MOST_OPEN_FILES),
	};
	split->options.print.no_pids = true;
	return &split->sink;
}
