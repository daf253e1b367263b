/*
 * After a rename or an unlink, the tracer has to work out what each open file is called, though
 * /proc shows it only a later moment. A name as the program wrote it may lead through symbolic
 * links. So the record has the inodes, which tell the files concerned if they have no other names.
 */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "capture/recorder/resident/writer.h"

/* For a statx of a directory entry itself, from the kernel's cache. */
enum { NAME_FLAGS = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC };

/* Of the call's last path. */
static inline long dirfd_of(const struct lane *lane, const struct call_plan *plan)
{
	return plan->has_dirfds ? (int)lane->args[plan->path - 1] : AT_FDCWD;
}

/* Up to and with the last slash. */
static inline uint64_t directory_size(const char *name)
{
	uint64_t size = 0;

	for (uint64_t i = 0; name[i]; i++)
		if (name[i] == '/')
			size = i + 1;
	return size;
}

/* With its NUL. */
static inline uint64_t string_size(const char *name)
{
	uint64_t size = 1;

	while (*name++)
		size++;
	return size;
}

static inline bool same_bytes(const char *a, const char *b, uint64_t size)
{
	while (size && a[size - 1] == b[size - 1])
		size--;
	return !size;
}

/* These come before the call, once its paths are known to be readable. False if it has to stop. */
bool put_renamed(struct record_writer *writer, const struct call_plan *plan);
bool put_removed(struct record_writer *writer, const struct call_plan *plan);
