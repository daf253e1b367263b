/* Who holds the lock that a flock or an fcntl waits for. */
#pragma once

#include "event/file.h"
#include "tracee/family.h"
#include "tracee/fd_index.h"

/* A POSIX lock belongs to a process, and the other two to an open file description. */
enum file_lock_kind { FILE_LOCK_FLOCK, FILE_LOCK_POSIX, FILE_LOCK_OFD };

struct file_lock {
	enum file_lock_kind kind;
	bool exclusive;
	int64_t first, last; /* bytes */
	pid_t pid;
};

/* Adds the processes whose locks on `file` conflict with `wanted`. */
void locks_add_holders(struct fd_index *index, const struct file *file,
		       const struct file_lock *wanted, struct pid_list *holders);
