#include "capture/recorder/resident/names.h"

#include <linux/limits.h>
#include <stdio.h>
#include <sys/syscall.h>

#include <asm/errno.h>

/* Looking at more takes longer than a stop. */
enum { MOST_DIRECTORIES = 10 };

static long look_up(struct statx *status, long dirfd, const char *name)
{
	return own_call(dirfd, (long)name, NAME_FLAGS, STATX_TYPE | STATX_NLINK | STATX_INO,
			(long)status, SYS_statx);
}

/* Whether the name's directories are their real path: no symbolic link, and no "..". */
static bool is_real_way(const struct record_writer *writer, long dirfd, const char *name)
{
	struct statx *status = (struct statx *)chunk_data(writer);
	char *way = (char *)(status + 1);
	uint64_t size = LESSER(directory_size(name), PATH_MAX);
	unsigned looks = 0;

	for (uint64_t i = 0; i < size; i++) {
		way[i] = '\0';
		if (i && name[i] == '/' &&
		    (++looks > MOST_DIRECTORIES || (i > 1 && same_bytes(way + i - 2, "..", 2)) ||
		     look_up(status, dirfd, way) < 0 || !S_ISDIR(status->stx_mode)))
			return false;
		way[i] = name[i];
	}
	return true;
}

/* True if it is the only name of a file that is no directory, or is a target that is free. */
static bool put_sole_name(struct record_writer *writer, long dirfd, const char *name,
			  uint64_t chunk)
{
	struct statx *status = (struct statx *)chunk_data(writer);
	long error = look_up(status, dirfd, name);

	if (error)
		return error == -ENOENT && chunk == CHUNK_SECOND_STATX;
	end_chunk(writer, chunk, sizeof(*status));
	return !S_ISDIR(status->stx_mode) && status->stx_nlink == 1;
}

bool put_removed(struct record_writer *writer, const struct call_plan *plan)
{
	struct statx *status = (struct statx *)chunk_data(writer);
	const char *name = (const char *)writer->lane->args[plan->path];
	long dirfd = dirfd_of(writer->lane, plan);

	if (!name || !directory_size(name) || look_up(status, dirfd, name) < 0)
		return true;
	if (!S_ISDIR(status->stx_mode) && status->stx_nlink > 1)
		return is_real_way(writer, dirfd, name);
	end_chunk(writer, CHUNK_STATX, sizeof(*status));
	return true;
}

/* The new path follows from the old one if only its last component changes, or else is the name. */
bool put_renamed(struct record_writer *writer, const struct call_plan *plan)
{
	const struct lane *lane = writer->lane;
	long from_dirfd = plan->has_dirfds ? (int)lane->args[0] : AT_FDCWD;
	long to_dirfd = dirfd_of(lane, plan);
	const char *from = (const char *)lane->args[plan->has_dirfds];
	const char *to = (const char *)lane->args[plan->path];

	if (!from || !to ||
	    (lane->number == SYS_renameat2 && (uint32_t)lane->args[4] & ~RENAME_NOREPLACE) ||
	    !put_sole_name(writer, from_dirfd, from, CHUNK_STATX) ||
	    !put_sole_name(writer, to_dirfd, to, CHUNK_SECOND_STATX))
		return false;

	uint64_t size = directory_size(from);

	return (from_dirfd == to_dirfd && size == directory_size(to) &&
		same_bytes(from, to, size)) ||
	       is_real_way(writer, to_dirfd, to);
}
