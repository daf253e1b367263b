/* Which processes have a file open, among those whose fds this user may see. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

struct indexed_fd {
	uint64_t device, inode;
	pid_t pid;
	int fd;
};

/* Zero-initialise. /proc is read at the first question. */
struct fd_index {
	struct indexed_fd *fds; /* by file, then by pid */
	size_t count, capacity;
	bool is_read;
};

/* Returns how many fds lead to the file, and points `first` at them. */
size_t fd_index_find(struct fd_index *index, uint64_t device, uint64_t inode,
		     const struct indexed_fd **first);
void fd_index_deinit(struct fd_index *index);

/* The fds of a task, in rising order. The caller frees them. */
size_t fd_numbers(pid_t tid, int **fds);
