/* The file behind a task's fd, learnt without opening it or calling into its file system. */
#pragma once

#include "model/view.h"
#include "tracee/mounts.h"
#include "tracee/statx_mask.h"

/* `link` is what readlink gave for the fd; `link_size` is 0 if that failed. */
void fd_facts_from(struct fd_facts *facts, struct mounts *mounts, pid_t tid,
		   const struct statx *status, const char *link, size_t link_size);

/* `fd` may also be AT_FDCWD or ROOT_FD. Sets errno on failure. */
bool fd_facts_read(struct fd_facts *facts, struct mounts *mounts, pid_t tid, int fd);
