#include "capture/recorder/record_view.h"

#include "base/cursor.h"
#include "tracee/fd_facts.h"

static struct record_view *record_view_of(struct view *view)
{
	return container_of(view, struct record_view, view);
}

/* The longest copy that starts at `address`. Fetching reads on from there, or from inside one. */
static struct bytes find_bytes(const struct record_view *view, uint64_t address)
{
	struct bytes best = {0};

	for (struct cursor cursor = cursor_over(view->chunks, view->chunks_size); cursor.left;) {
		uint64_t start = cursor_le(&cursor, 8);
		uint64_t size = cursor_le(&cursor, 8);
		const uint8_t *data = cursor_bytes(&cursor, size);
		bool is_fact = start <= CHUNK_LINK || address <= CHUNK_LINK;

		if (data && address - start < (is_fact ? 1 : size) &&
		    size - (address - start) > best.size)
			best = (struct bytes){data + (address - start),
					      (uint32_t)(size - (address - start))};
		cursor_bytes(&cursor, -size % 8);
	}
	return best;
}

static size_t read_memory(struct memory *memory, uint64_t address, void *into, size_t size)
{
	struct view *view = container_of(memory, struct view, memory);
	struct bytes bytes = address > CHUNK_LINK ? find_bytes(record_view_of(view), address)
						  : (struct bytes){0};

	size = MIN(size, bytes.size);
	if (size)
		memcpy(into, bytes.data, size);
	return size;
}

/* The recorder leaves the link out where the name that the open was given tells it. */
static bool describe_opened(struct record_view *view, struct fd_facts *facts)
{
	struct bytes stored = find_bytes(view, CHUNK_STATX);
	struct bytes link = find_bytes(view, CHUNK_LINK);
	const struct file *named = view->opened->source.file;
	struct statx status;

	if (stored.size != sizeof(status))
		return false;
	memcpy(&status, stored.data, sizeof(status));
	if (link.data) {
		fd_facts_from(facts, &view->task->tracer->mounts, view->task->tid, &status,
			      (const char *)link.data, link.size);
	} else {
		fd_facts_from(facts, &view->task->tracer->mounts, view->task->tid, &status, "", 0);
		facts->file->path = named ? text_ref(named->path) : NULL;
	}
	return true;
}

/*
 * A second look at a known fd, because the record has unlinked a name. /proc shows a
 * later moment than the record's, so any other doubt waits for the fd's next stop.
 */
static bool describe_removed(struct record_view *view, int fd, const struct file *known,
			     struct fd_facts *facts)
{
	struct fd_facts live = {0};

	if (!view->removed || !known->path ||
	    strcmp(basename(view->removed->data), basename(known->path->data)) != 0)
		return false;
	*facts = (struct fd_facts){file_copy(known), NONE};
	if (text_equal(view->removed, known->path)) {
		facts->file->flags |= FILE_DELETED;
		return true;
	}
	/* The name that was unlinked may have led to this file through a symbolic link. */
	if (fd_facts_read(&live, &view->task->tracer->mounts, view->task->tid, fd) &&
	    live.file->device == known->device && live.file->inode == known->inode &&
	    text_equal(live.file->path, known->path))
		facts->file->flags |= live.file->flags & FILE_DELETED;
	file_unref(live.file);
	return true;
}

static struct fd_entry *entry_of(const struct record_view *view, int fd)
{
	return fd >= 0 && fd < FD_STATES ? &view->share->region->fds[fd] : NULL;
}

static bool describe(struct view *base, int fd, bool with_flags UNUSED, struct fd_facts *facts)
{
	struct record_view *view = record_view_of(base);
	const struct description *known = files_get(&view->task->files, fd);

	if (view->opened && view->opened->op == OP_OPEN && fd == view->opened->ret)
		return describe_opened(view, facts);
	if (known)
		return describe_removed(view, fd, known->file, facts);
	if (entry_of(view, fd))
		entry_of(view, fd)->state = FD_UNKNOWN;
	return false;
}

/* The offset before a call comes with its exit record too: see model_learn_start(). */
static int64_t position_of(struct view *base, int fd UNUSED)
{
	const struct record_view *view = record_view_of(base);

	return view->opened ? MAX(view->position, (int64_t)NONE) : NONE;
}

/* The rest do not change from moment to moment, so the task's own view serves. */
static struct text *endpoint_of(struct view *base, int fd, uint64_t inode)
{
	struct view *live = &record_view_of(base)->task->view;

	return live->endpoint(live, fd, inode);
}

static struct text *fstype_of(struct view *base, uint64_t device)
{
	struct view *live = &record_view_of(base)->task->view;

	return live->fstype(live, device);
}

static pid_t own_pid(struct view *base)
{
	struct view *live = &record_view_of(base)->task->view;

	return live->own_pid(live);
}

void record_view_init(struct record_view *view)
{
	*view = (struct record_view){
		.view.memory.read = read_memory,
		.view.describe = describe,
		.view.position = position_of,
		.view.endpoint = endpoint_of,
		.view.fstype = fstype_of,
		.view.own_pid = own_pid,
	};
}
