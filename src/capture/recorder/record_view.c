#include "capture/recorder/record_view.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/cursor.h"
#include "event/arguments.h"
#include "model/effects.h"
#include "tracee/endpoint.h"
#include "tracee/fd_facts.h"

static struct record_view *record_view_of(struct view *view)
{
	return container_of(view, struct record_view, view);
}

/* The longest copy that starts at `address`. Fetching reads on from there, or from inside one. */
static struct bytes find_bytes(struct cursor cursor, uint64_t address)
{
	struct bytes best = {0};

	for (struct chunk chunk; cursor.left >= sizeof(chunk);) {
		memcpy(&chunk, cursor_bytes(&cursor, sizeof(chunk)), sizeof(chunk));

		uint64_t skipped = address - chunk.address;
		bool is_fact = chunk.address <= LAST_FACT || address <= LAST_FACT;

		if (chunk.size > cursor.left)
			break;
		if (skipped < (is_fact ? 1 : chunk.size) && chunk.size - skipped > best.size)
			best = (struct bytes){cursor.next + skipped,
					      (uint32_t)(chunk.size - skipped)};
		cursor_bytes(&cursor, (chunk.size + 7) / 8 * 8);
	}
	return best;
}

/* The chunks of the record after the present entry. False if it is not published yet. */
static bool find_exit(const struct lane_reader *reader, struct cursor *chunks)
{
	uint64_t at = reader->tail + reader->upcoming.size;
	const uint8_t *record = &reader->lane->ring[at % RING_SIZE];
	struct record_head head;

	if (reader->head == at && __atomic_load_n(&reader->lane->head, __ATOMIC_ACQUIRE) == at)
		return false;
	memcpy(&head, record, sizeof(head));
	if (head.kind == RECORD_RETURN)
		return false;
	/* The drain reports damage when it gets there. */
	if (head.size < sizeof(struct exit_record) || head.size > CALL_ROOM)
		head.size = sizeof(struct exit_record);
	*chunks = cursor_over(record + sizeof(struct exit_record),
			      head.size - sizeof(struct exit_record));
	return true;
}

static size_t copy_from(struct cursor chunks, uint64_t address, void *into, size_t size)
{
	struct bytes bytes = address > LAST_FACT ? find_bytes(chunks, address) : (struct bytes){0};

	size = MIN(size, bytes.size);
	if (size)
		memcpy(into, bytes.data, size);
	return size;
}

/* Until its exit record is published, the thread is inside the call and its inputs stand. */
static size_t read_late(struct record_view *view, uint64_t address, void *into, size_t size)
{
	struct memory *live = &view->task->view.memory;
	struct cursor chunks;

	if (!find_exit(view->late, &chunks)) {
		size_t got = live->read(live, address, into, size);

		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (!find_exit(view->late, &chunks))
			return got;
	}
	return copy_from(chunks, address, into, size);
}

static size_t read_memory(struct memory *memory, uint64_t address, void *into, size_t size)
{
	struct record_view *view = record_view_of(container_of(memory, struct view, memory));
	size_t got = copy_from(view->chunks, address, into, size);

	/* A shorter copy of the same bytes may have been taken at entry for another argument. */
	if (got == size || !view->late || (got && !((const char *)into)[got - 1]))
		return got;

	size_t late = read_late(view, address, into, size);

	return MAX(got, late);
}

/* False unless the record has that chunk, of that size. */
static bool copy_fact(const struct record_view *view, uint64_t chunk, void *into, size_t size)
{
	struct bytes stored = find_bytes(view->chunks, chunk);

	if (stored.size == size)
		memcpy(into, stored.data, size);
	return stored.size == size;
}

struct inode_id record_view_inode(const struct record_view *view, uint64_t chunk)
{
	struct statx status;

	if (!copy_fact(view, chunk, &status, sizeof(status)))
		return (struct inode_id){0};
	return (struct inode_id){makedev(status.stx_dev_major, status.stx_dev_minor),
				 status.stx_ino};
}

void record_view_name_task(const struct record_view *view)
{
	char name[THREAD_NAME_SIZE + 1] = "";
	const struct text *known = view->task->comm;

	if (copy_fact(view, CHUNK_THREAD_NAME, name, THREAD_NAME_SIZE) &&
	    (!known || strcmp(known->data, name) != 0))
		text_replace(&view->task->comm, text_from(name));
}

bool record_view_look(const struct record_view *view, struct fd_look *look)
{
	return copy_fact(view, CHUNK_LOOK, look, sizeof(*look));
}

/* See put_open_file(). */
static bool describe_used(const struct record_view *view, int fd, struct fd_facts *facts)
{
	struct bytes link = find_bytes(view->chunks, CHUNK_LINK);
	struct statx status;
	struct fd_look look;

	if (!record_view_look(view, &look) || look.fd != fd || !link.data ||
	    !copy_fact(view, CHUNK_STATX, &status, sizeof(status)))
		return false;
	fd_facts_from(facts, &view->task->tracer->mounts, view->task->tid, &status,
		      (const char *)link.data, link.size);
	facts->file->open_flags = open_flags_from_arch(ARCH_NATIVE, look.open_flags);
	return true;
}

/* The recorder leaves out the link of a socket or pipe, and one that an open's name tells. */
static bool describe_new(struct record_view *view, uint64_t chunk, struct fd_facts *facts)
{
	struct bytes link = find_bytes(view->chunks, CHUNK_LINK);
	const struct file *named = view->ending->source.file;
	struct statx status;
	char made[40] = "";

	if (!copy_fact(view, chunk, &status, sizeof(status)))
		return false;
	if (!link.data && view->ending->op != OP_OPEN)
		snprintf(made, sizeof(made), "%s:[%" PRIu64 "]",
			 S_ISSOCK(status.stx_mode) ? "socket" : "pipe", (uint64_t)status.stx_ino);
	fd_facts_from(facts, &view->task->tracer->mounts, view->task->tid, &status,
		      link.data ? (const char *)link.data : made,
		      link.data ? link.size : strlen(made));
	if (!facts->file->path && named)
		facts->file->path = text_ref(named->path);
	return true;
}

/* The chunk with the facts about `fd`, if the call that is ending has made it; else 0. */
static uint64_t chunk_for(const struct call_event *event, int fd)
{
	switch (effect_of_use(event)) {
	case EFFECT_OPEN:
		return fd == event->ret ? CHUNK_STATX : 0;
	case EFFECT_PAIR:
		return fd < 0 ? 0 : event->inner_fd_count ? CHUNK_SECOND_STATX : CHUNK_STATX;
	case EFFECT_CHDIR:
		return fd == AT_FDCWD && !event->error ? CHUNK_STATX : 0;
	default:
		return 0;
	}
}

static void stop_next_use(const struct record_view *view, int fd)
{
	if (share_entry(view->share, fd))
		share_entry(view->share, fd)->state = FD_UNKNOWN;
}

static bool ends_alike(const struct file *a, const struct file *b)
{
	return a && b && a->path && b->path &&
	       strcmp(basename(a->path->data), basename(b->path->data)) == 0;
}

static bool is_inode(const struct file *file, struct inode_id id)
{
	return file->inode == id.inode && file->device == id.device;
}

/* Where `from` went, whose real path is `known`. See put_renamed(). */
static struct text *path_after_rename(const char *known, const char *from, struct text *to)
{
	const char *name = basename(to->data);
	size_t way = (size_t)(name - to->data);

	if (basename(from) != from + way || strncmp(from, to->data, way) != 0)
		return text_ref(to);

	AUTO_FREE char *path = xasprintf("%.*s%s", (int)(basename(known) - known), known, name);

	return text_from(path);
}

static bool describe_renamed(const struct record_view *view, int fd, const struct file *known,
			     struct fd_facts *facts)
{
	const struct open_call *call = view->renaming;
	const struct file *from = call->model.event.source.file;
	const struct file *to = call->model.event.target.file;

	if (known->flags & FILE_DELETED || !from || !to || !to->path)
		return false;
	if (is_inode(known, call->moved) && ends_alike(known, from)) {
		*facts = (struct fd_facts){file_copy(known), NONE};
		text_replace(&facts->file->path,
			     path_after_rename(known->path->data, from->path->data, to->path));
		return true;
	}
	if (is_inode(known, call->moved))
		return false;
	if (is_inode(known, call->replaced) && ends_alike(known, to)) {
		*facts = (struct fd_facts){file_copy(known), NONE};
		facts->file->flags |= FILE_DELETED;
		return true;
	}
	/* It was opened meanwhile, or its file system has given it another inode number. */
	if (text_equal(known->path, from->path) || text_equal(known->path, to->path))
		stop_next_use(view, fd);
	return false;
}

static bool describe_removed(const struct open_call *call, const struct file *known,
			     struct fd_facts *facts)
{
	const struct file *removed = call->model.event.source.file;

	if (known->flags & FILE_DELETED || !ends_alike(known, removed) ||
	    !(is_inode(known, call->moved) || text_equal(removed->path, known->path)))
		return false;
	*facts = (struct fd_facts){file_copy(known), NONE};
	facts->file->flags |= FILE_DELETED;
	return true;
}

/*
 * A second look at a known fd can tell only what this record has done to its name. /proc shows a
 * later moment than the record's, so any other doubt waits for the fd's next stop.
 */
static bool describe(struct view *base, int fd, bool with_flags UNUSED, struct fd_facts *facts)
{
	struct record_view *view = record_view_of(base);
	const struct description *known = files_get(&view->task->files, fd);
	uint64_t chunk = view->ending ? chunk_for(view->ending, fd) : 0;

	if (chunk)
		return describe_new(view, chunk, facts);
	if (view->shows_look && describe_used(view, fd, facts))
		return true;
	if (!known)
		stop_next_use(view, fd);
	if (!known || !view->renaming)
		return false;
	return view->renaming->model.event.row->action == DOES_RENAME
		       ? describe_renamed(view, fd, known->file, facts)
		       : describe_removed(view->renaming, known->file, facts);
}

/* The offset before a call comes with its exit record too: see model_learn_side(). */
static int64_t position_of(struct view *base, int fd)
{
	const struct record_view *view = record_view_of(base);

	if (!view->ending)
		return NONE;
	return MAX(view->positions[fd == view->ending->source.fd ? SOURCE : TARGET], (int64_t)NONE);
}

static struct text *endpoint_of(struct view *base, int fd, uint64_t inode)
{
	const struct record_view *view = record_view_of(base);
	struct view *live = &view->task->view;
	struct socket_facts facts;

	if (!view->ending || !copy_fact(view, CHUNK_SOCKET, &facts, sizeof(facts)))
		return live->endpoint(live, fd, inode);
	facts.protocol[sizeof(facts.protocol) - 1] = '\0';
	return endpoint_from(facts.protocol, inode, &facts.own, &facts.peer);
}

/* The rest do not change from moment to moment, so the task's own view serves. */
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
