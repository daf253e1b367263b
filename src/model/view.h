/*
 * How the facts about one task reach the fd model, which fetches nothing itself.
 * At a stop they come from /proc; otherwise, from what the recorder collected.
 */
#pragma once

#include "model/fetch.h"

/* Stands for the root directory, as AT_FDCWD does for the working directory. */
enum { ROOT_FD = -101 };

struct fd_facts {
	struct file *file; /* new, and the receiver's; its path as the tracer sees it */
	int64_t birth;	   /* wall clock, or NONE */
};

struct view {
	struct memory memory;
	/* False if the fd is not open or cannot be seen. `open_flags` is filled on request. */
	bool (*describe)(struct view *view, int fd, bool with_flags, struct fd_facts *facts);
	/* The file offset now, or NONE. */
	int64_t (*position)(struct view *view, int fd);
	/* These two return a reference, or NULL. */
	struct text *(*endpoint)(struct view *view, int fd, uint64_t inode);
	struct text *(*fstype)(struct view *view, uint64_t device);
	/* The process id that /proc/self stands for. */
	pid_t (*own_pid)(struct view *view);
	int64_t now; /* on the wall clock; for a result, when its call began */
};
