#include "capture/async/earlier_slots.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/match.h"
#include "tracee/proc.h"

/* Linux 5.10 and 6.1 tell only the last component of a slot's path, which several may share. */
struct slot_name {
	char *name;
	size_t slots, fds;
	struct text *path; /* of the fds; NULL if they differ */
	UT_hash_handle hh;
};

static void slot_name_free(struct slot_name *shared)
{
	free(shared->name);
	text_unref(shared->path);
	free(shared);
}

/* Takes the next line of "  SLOT: NAME" after *line. The caller frees the name. NULL at the end. */
static char *next_slot(const char **line, long *slot)
{
	char *rest;

	*line = *line ? strchr(*line, '\n') : NULL;
	if (!*line)
		return NULL;
	*slot = strtol(++*line, &rest, 10);
	if (rest == *line || !has_prefix(rest, ": "))
		return NULL;
	return xstrndup(rest + 2, strcspn(rest + 2, "\n"));
}

static bool is_whole_path(const char *name)
{
	return name[0] == '/' || strstr(name, ":[");
}

static struct slot_name *count_slots(const char *line)
{
	struct slot_name *table = NULL;
	long slot;

	for (char *next; (next = next_slot(&line, &slot));) {
		AUTO_FREE char *name = next;
		struct slot_name *shared;

		if (is_whole_path(name))
			continue;
		HASH_FIND_STR(table, name, shared);
		if (!shared) {
			shared = NEW(struct slot_name);
			shared->name = TAKE(name);
			HASH_ADD_KEYPTR(hh, table, shared->name, strlen(shared->name), shared);
		}
		shared->slots++;
	}
	return table;
}

static void count_fds(struct slot_name *table, pid_t tid)
{
	AUTO_FREE int *fds = NULL;
	char name[32];

	snprintf(name, sizeof(name), "/proc/%d/fd", tid);
	for (size_t i = 0, count = proc_list(name, &fds); i < count; i++) {
		snprintf(name, sizeof(name), "fd/%d", fds[i]);

		AUTO_TEXT struct text *path = proc_link(tid, name);
		struct slot_name *shared = NULL;

		if (path && path->data[0] == '/')
			HASH_FIND_STR(table, last_component(path->data), shared);
		if (!shared)
			continue;
		if (!shared->fds++)
			shared->path = TAKE(path);
		else if (shared->path && strcmp(shared->path->data, path->data) != 0)
			text_replace(&shared->path, NULL);
	}
}

/* With more slots than fds, some slot may hold a closed file of the same name. NULL if unknown. */
static struct text *path_of(struct slot_name *table, const char *name)
{
	struct slot_name *shared;

	/* A backslash starts an escape. */
	if (is_whole_path(name))
		return strchr(name, '\\') ? NULL : text_from(name);
	HASH_FIND_STR(table, name, shared);
	return shared && shared->slots <= shared->fds ? text_ref(shared->path) : NULL;
}

void earlier_slots_read(struct ring *ring, const struct task *task, const char *fdinfo)
{
	const char *line = proc_field(fdinfo, "UserFiles");
	struct slot_name *table = count_slots(line);
	long slot;

	if (table)
		count_fds(table, task->tid);
	for (char *next; (next = next_slot(&line, &slot));) {
		AUTO_FREE char *name = next;
		struct text *path = path_of(table, name);

		if (!path)
			continue;

		struct file *file = file_new();

		file->path = path;
		file->flags = FILE_INHERITED | FILE_EXISTED;
		slots_set(&ring->slots, slot,
			  slots_describe(&ring->queue.tracer->pipeline.model, file));
	}
	HASH_RELEASE(table, slot_name_free);
}
