/*
 * The kernel's file objects, mirrored: open file descriptions, fd tables, and
 * working and root directories. Tasks share them as their clone flags say.
 */
#pragma once

#include <fcntl.h>

#include "base/kernel.h"
#include "base/match.h"
#include "event/file.h"

#define RING_NAME "anon_inode:[io_uring]"

struct description {
	unsigned references;
	unsigned fd_count; /* of all tables' fds that lead to it */
	struct file *file;
	int64_t offset;	      /* or NONE */
	unsigned movers;      /* calls in flight that move the offset */
	uint64_t moves;	      /* such calls ever begun */
	uint64_t named_at;    /* the model's `name_clock` when the path was last known right */
	int64_t seen_at;      /* when that was */
	uint64_t wait_region; /* an io_uring's registered wait arguments in the task's memory, or 0
			       */
	uint8_t peer_looks;   /* further uses at which to look for a socket's missing peer */
	bool stops_each_use;  /* an extension has to act before the calls on it */
	int64_t inferred_at;  /* when a recorded rename or unlink last changed the name */
	bool seekable;
	bool appends;
	bool unseen_moves; /* someone whom we do not see may move the offset */
};

/* Takes over the reference to `file`. */
struct description *description_new(struct file *file) NEVER_NULL;
void description_unref(struct description *description);

static inline struct description *description_ref(struct description *description)
{
	if (description)
		description->references++;
	return description;
}

/* Whether it has a path that a rename can change, unlike a pipe or a socket. */
static inline bool description_has_name(const struct description *description)
{
	const struct text *path = description->file->path;

	return path && (path->data[0] == '/' || has_prefix(path->data, UNREACHABLE));
}

/* An fd that is missing here may still be open: the model asks when it is used. */
struct fd_table {
	unsigned references;
	struct description **slots;
	size_t capacity;
	/* While the model does not follow fds: what each was at its last use. */
	struct last_use {
		struct description *description;
		int64_t birth;
	} * last_uses;
	size_t last_use_capacity;
	uint64_t changes;  /* calls that changed it, counted at entry and at exit */
	unsigned changers; /* those in flight */
};

struct directories {
	unsigned references;
	struct description *cwd; /* NULL until needed */
	struct text *root;	 /* as the tracer sees it; NULL until needed */
};

/* What one task holds. */
struct files {
	struct fd_table *table;
	struct directories *directories;
};

void files_init(struct files *files);
/* `flags` are clone's: CLONE_FILES and CLONE_FS share, their absence copies. */
void files_inherit(struct files *child, const struct files *parent, uint64_t flags);
void files_unshare(struct files *files, uint64_t flags);
void files_deinit(struct files *files);

/* What is known of an fd or of AT_FDCWD, or NULL. */
static inline struct description *files_get(const struct files *files, int fd)
{
	if (fd == AT_FDCWD)
		return files->directories->cwd;
	return fd >= 0 && (size_t)fd < files->table->capacity ? files->table->slots[fd] : NULL;
}

/* Takes over the reference. NULL empties the slot. */
void files_set(struct files *files, int fd, struct description *description);
/* Empties a slot whose fd may still be open, and so may be found again as a stranger. */
void files_forget(struct files *files, int fd);
/* Empties every slot but those of `fds`, which ascend. */
void files_keep_only(struct files *files, const int *fds, size_t count);
/* Every description is now also held by a process that is not followed. */
void files_expose(struct files *files);
