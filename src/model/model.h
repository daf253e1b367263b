/*
 * The fd model: gives each call its files, bytes and offsets, and follows what
 * the call does to them. It works on `struct files`, and is handed every fact
 * through a `struct view`.
 */
#pragma once

#include "base/clock.h"
#include "model/files.h"
#include "model/view.h"

/* How long a rename by a process that is not traced may go unnoticed. */
#define NAME_LIFETIME (250 * MILLISECOND)

enum { NAME_BUCKETS = 1024, RECENT_FILES = 256 };

/* What all tasks have in common. Zero-initialise. */
struct model {
	bool wants_endpoints;
	uint64_t last_opening;

	/* A path is in doubt if one of its components' buckets changed after it was read. */
	uint64_t name_clock;
	uint64_t name_changed_at[NAME_BUCKETS];
	uint64_t all_names_changed_at;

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

void model_deinit(struct model *model);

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

/* Given fetched arguments, finds the files that they name. Changes nothing that matters. */
void model_resolve(struct model_context *context, struct model_call *call);
/* The call is about to run. */
void model_enter(struct model_context *context, struct model_call *call);
/* The source's offset before the call, from someone who could not say it at the entry. */
void model_learn_start(struct model_call *call, int64_t position);
/* Reads now the offsets that model_leave() would. False if it would read none. */
bool model_read_ends(struct model_context *context, struct model_call *call);
/* It has returned and its results are fetched, or it never will return. */
void model_leave(struct model_context *context, struct model_call *call);
/* Drops the event's references. The struct can then take another call. */
void model_release(struct model_call *call);
void model_call_deinit(struct model_call *call);

/* The description behind an fd or AT_FDCWD, with its present name; NULL if none is seen. */
struct description *model_find(struct model_context *context, int fd);
/* Enters an fd that a call has just made. `event` is that call; NULL if it cannot be seen. */
struct description *model_add(struct model_context *context, int fd,
			      const struct call_event *event);
/* Drops each fd that is closed or is another file by now: after exec, or a racing fork. */
void model_verify(struct model_context *context);

/* Whether the path has to be read again before it is used. */
bool model_name_in_doubt(struct model_context *context, struct description *description);
/* Asks now for each name that is in doubt, in place of at its next use. */
void model_refresh_names(struct model_context *context);

/* A directory entry with this path's last component was renamed or removed. */
void model_name_changed(struct model *model, const struct text *path);
void model_all_names_changed(struct model *model);

/*
 * The file that `name` stands for, absolute but with its links unresolved; NULL
 * if the directory is unknown. With `follows`, /dev/fd/N and its like give N's file.
 */
struct file *model_named_file(struct model_context *context, int dirfd, struct bytes name,
			      bool follows);
