/* What the model knows of all tasks, and of one call in flight. */
#pragma once

#include "base/clock.h"
#include "model/files.h"
#include "model/view.h"

/* How long a rename by a process that is not traced may go unnoticed. */
#define NAME_LIFETIME (250 * MILLISECOND)

enum { NAME_BUCKETS = 1024, RECENT_NAMES = 16, RECENT_FILES = 256 };

/* What all tasks have in common. Zero-initialise. */
struct model {
	bool wants_endpoints;
	uint64_t last_opening;
	/*
	 * If set, the model is not shown the calls that make, close or rename files. Its fd tables
	 * stay empty, and it asks the view at each use of an fd. An io_uring cannot be followed
	 * that way, so on meeting one it calls this, which has to show it all and clear this field.
	 */
	void (*follow_fds)(struct model *model);

	/* A path is in doubt if one of its components' buckets changed after it was read. */
	uint64_t name_clock;
	uint64_t name_changed_at[NAME_BUCKETS];
	uint64_t all_names_changed_at;
	uint32_t changed_names[RECENT_NAMES]; /* their name_hash(), by the clock's last values */

	/* An asynchronous request acts at a moment that no stop marks. */
	uint64_t revision; /* counts those that close an fd, move an offset or change a name */
	unsigned renames_in_flight; /* of the last kind */

	/* Rings: empty files just opened, and descriptions on their way through a socket. */
	struct {
		uint64_t device, inode;
		int64_t birth;
	} opened[RECENT_FILES];
	size_t opened_count;
	struct description *sent[RECENT_FILES];
	size_t sent_count;
};

/* One task's place in the model, for the length of a function call. */
struct model_context {
	struct model *model;
	struct files *files;
	struct view *view;
};

/* A description whose offset a call in flight moves. */
struct movement {
	struct description *description; /* NULL if it moves none */
	int64_t before;
	int64_t after; /* if model_read_ends() has read it; else NONE */
	uint64_t move; /* the description's `moves` at entry */
	bool alone;
	bool appends;
};

/* A call between its entry and its exit. It holds references to the event's files. */
struct model_call {
	struct call_event event;
	bool wants_offsets; /* set by the caller: worth asking the kernel for */
	bool skipped;	    /* set by the caller: the kernel will not run it */

	struct description *held[2]; /* behind the source's and the target's fd */
	struct movement movements[2];
	struct fd_table *changing; /* the table that counts this call among its `changers` */
	uint64_t last_opening;	   /* the model's, at entry */
	struct inner_fd *inner_fds;
	size_t inner_fd_capacity;
};

enum side { SOURCE, TARGET };

static inline struct subject *subject_of(struct model_call *call, enum side side)
{
	return side == SOURCE ? &call->event.source : &call->event.target;
}

static inline bool call_succeeded(const struct call_event *event)
{
	return event->flags & CALL_RETURNED && !event->error;
}
