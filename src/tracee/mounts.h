/*
 * File system types, from mountinfo. statfs would be shorter, but it calls into
 * the file system, and hangs on one that a stopped tracee serves.
 */
#pragma once

#include <sys/types.h>

#include "base/match.h"
#include "base/text.h"

/* A cache. Zero-initialise. */
struct mounts {
	struct mount_type *table;
};

/* `mount_id` is statx's, or 0 to go by the device alone. Returns a reference, or NULL. */
struct text *mounts_fstype(struct mounts *mounts, pid_t tid, uint64_t mount_id, uint64_t device);

static inline bool fstype_is_fuse(const struct text *fstype)
{
	return fstype && has_prefix(fstype->data, "fuse");
}

/* Call it after a mount or unmount, since ids and device numbers are reused, and at the end. */
void mounts_clear(struct mounts *mounts);
