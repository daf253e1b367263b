#include "tracee/fd_facts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kernel.h"
#include "tracee/long_path.h"

static bool starts_with(const char *data, size_t size, const char *prefix)
{
	return size >= strlen(prefix) && memcmp(data, prefix, strlen(prefix)) == 0;
}

/* The kernel's own file systems are mounted nowhere. */
static const char *internal_fstype(const char *link, size_t size)
{
	static const char *const types[][2] = {
		{"pipe:", "pipefs"},
		{"socket:", "sockfs"},
		{"anon_inode:", "anon_inodefs"},
		{"/memfd:", "tmpfs"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (starts_with(link, size, types[i][0]))
			return types[i][1];
	return NULL;
}

/* The kernel marks an unlinked name with a suffix that a real name may have too. */
static bool is_deleted(const struct file *file, pid_t tid, const struct statx *status,
		       const char *link, size_t size)
{
	struct stat named;

	if (size <= strlen(DELETED) || !starts_with(link + size - strlen(DELETED), size, DELETED))
		return false;
	if (!status->stx_nlink)
		return true;
	if (fstype_is_fuse(file->fstype))
		return false;

	AUTO_FREE char *inside = xasprintf("/proc/%d/root%.*s", tid, (int)size, link);
	AUTO_FREE char *outside = xstrndup(link, size);

	return (lstat(inside, &named) < 0 && lstat(outside, &named) < 0) ||
	       named.st_ino != file->inode;
}

/* Without DONT_SYNC, FUSE and NFS would ask their server, which may be the tracee. */
static bool peek(const char *path, struct statx *status)
{
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, FD_FACTS_MASK, status) == 0)
		return true;
	/* gVisor has no automounts, and refuses the flag. */
	return errno == EINVAL &&
	       statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, FD_FACTS_MASK, status) == 0;
}

static bool leads_to(const char *path, const struct file *file)
{
	struct statx status;

	return peek(path, &status) && status.stx_ino == file->inode &&
	       makedev(status.stx_dev_major, status.stx_dev_minor) == file->device;
}

/*
 * For a file on a mount that neither we nor the task list. If that is detached, or of another
 * namespace, then the link starts at some other root, and here names another file or none.
 */
static bool is_unreachable(const struct file *file, pid_t tid, uint64_t mount_id)
{
	AUTO_FREE char *root = xasprintf("/proc/%d/root", tid);
	AUTO_FREE char *inside = xasprintf("%s%s", root, file->path->data);
	struct statx status;

	return peek(root, &status) && status.stx_mnt_id != mount_id && !leads_to(inside, file) &&
	       !leads_to(file->path->data, file);
}

static void describe_unlisted(struct file *file, struct mounts *mounts, pid_t tid,
			      uint64_t mount_id)
{
	/* Another mount of the same device has the same type. */
	file->fstype = mounts_fstype(mounts, tid, 0, file->device);
	if (is_unreachable(file, tid, mount_id)) {
		AUTO_FREE char *marked = xasprintf(UNREACHABLE "%s", file->path->data);

		text_replace(&file->path, text_from(marked));
	}
}

void fd_facts_from(struct fd_facts *facts, struct mounts *mounts, pid_t tid,
		   const struct statx *status, const char *link, size_t link_size)
{
	struct file *file = file_new();
	uint64_t mount_id = status->stx_mask & STATX_MNT_ID ? status->stx_mnt_id : 0;

	file->device = makedev(status->stx_dev_major, status->stx_dev_minor);
	file->rdev = makedev(status->stx_rdev_major, status->stx_rdev_minor);
	file->inode = status->stx_ino;
	file->size = status->stx_size;
	file->mode = status->stx_mode;
	file->kind = starts_with(link, link_size, "anon_inode:")
			     ? KIND_OTHER
			     : file_kind_of(file->mode, file->rdev);
	if (!link_size || link[0] == '/')
		file->fstype = mounts_fstype(mounts, tid, mount_id, file->device);
	if (!file->fstype)
		file->fstype = text_from(internal_fstype(link, link_size));
	if (is_deleted(file, tid, status, link, link_size)) {
		file->flags |= FILE_DELETED;
		link_size -= strlen(DELETED);
	}
	file->path = link_size ? text_new(link, link_size) : NULL;
	if (!file->fstype && mount_id && link_size && link[0] == '/')
		describe_unlisted(file, mounts, tid, mount_id);

	facts->file = file;
	facts->birth = NONE;
	if (status->stx_mask & STATX_BTIME && status->stx_btime.tv_sec > 0 &&
	    status->stx_btime.tv_sec < INT64_MAX / SECOND - 1)
		facts->birth =
			status->stx_btime.tv_sec * SECOND + status->stx_btime.tv_nsec % SECOND;
}

bool fd_facts_read(struct fd_facts *facts, struct mounts *mounts, pid_t tid, int fd)
{
	char path[48];
	char link[PATH_MAX];
	struct statx status;

	if (fd >= 0)
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);
	else
		snprintf(path, sizeof(path), "/proc/%d/%s", tid, fd == ROOT_FD ? "root" : "cwd");

	bool has_status = peek(path, &status);

	if (!has_status && errno == ENOENT)
		return false;

	/* Another user's FUSE mount or a stale NFS file tells nothing, but still has its name. */
	ssize_t size = readlink(path, link, sizeof(link));
	bool is_too_long = size < 0 && errno == ENAMETOOLONG;

	if (!has_status && size < 0)
		return false;
	if (!has_status)
		status = (struct statx){0};
	fd_facts_from(facts, mounts, tid, &status, link,
		      size > 0 && (size_t)size < sizeof(link) ? (size_t)size : 0);
	if (is_too_long && fd == AT_FDCWD && facts->file->fstype &&
	    !fstype_is_fuse(facts->file->fstype))
		facts->file->path = long_path_of(path);
	return true;
}
