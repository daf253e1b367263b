#include "execute/perform.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#ifndef FICLONE
#define FICLONE _IOW(0x94, 9, int)
#endif
#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif

static int64_t transfer(struct performer *performer, const struct replay_step *step, int fd)
{
	bool reads = step->action == ACT_READ;
	struct iovec iov = {reads ? performer->input : (void *)performer->output, step->size};
	bool positioned = step->traits & STEP_SOURCE_AT;

	if (step->flags || step->call == CALL_preadv2 || step->call == CALL_pwritev2)
		return (reads ? preadv2 : pwritev2)(fd, &iov, 1, step->offset, (int)step->flags);
	if (step->traits & STEP_VECTOR)
		return positioned ? (reads ? preadv : pwritev)(fd, &iov, 1, step->offset)
				  : (reads ? readv : writev)(fd, &iov, 1);
	if (reads)
		return positioned ? pread(fd, iov.iov_base, iov.iov_len, step->offset)
				  : read(fd, iov.iov_base, iov.iov_len);
	return positioned ? pwrite(fd, iov.iov_base, iov.iov_len, step->offset)
			  : write(fd, iov.iov_base, iov.iov_len);
}

static int64_t copy(const struct replay_step *step, int fd)
{
	off_t source = step->offset, target = step->target_offset;
	off_t *from = step->traits & STEP_SOURCE_AT ? &source : NULL;

	if (step->call != CALL_copy_file_range)
		return sendfile(step->target.handle->fd, fd, from, step->size);
	return copy_file_range(fd, from, step->target.handle->fd,
			       step->traits & STEP_TARGET_AT ? &target : NULL, step->size, 0);
}

/* If later steps use the description, the program closed only one of its fds. */
static int close_one(struct handle *handle)
{
	int fd = atomic_load(&handle->uses) == 1 ? take_fd(&handle->fd) : dup(handle->fd);

	return fd < 0 ? -1 : close(fd);
}

/* What a program does with a mapping makes no calls, so is not in a trace. */
static int map(const struct replay_step *step, int fd)
{
	void *address = mmap(NULL, step->size, (int)step->mode, (int)step->flags, fd, step->offset);

	return address == MAP_FAILED ? -1 : munmap(address, step->size);
}

static int lock(const struct replay_step *step, int fd)
{
	struct flock request = {
		.l_type = step->lock.type,
		.l_whence = step->lock.whence,
		.l_start = step->offset,
		.l_len = step->size,
	};

	return fcntl(fd, (int)step->flags, &request);
}

static int link_fd(struct performer *performer, const struct replay_step *step, int fd)
{
	struct jail_location place = jail_find(&performer->jail, step->target.name);
	char path[32];

	/* AT_EMPTY_PATH needs a capability. This link leads to the open file, and no further. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return place.dir < 0 ? -1
			     : linkat(AT_FDCWD, path, place.dir, place.name, AT_SYMLINK_FOLLOW);
}

static int from_error(int error)
{
	errno = error;
	return error ? -1 : 0;
}

static int64_t perform_on_fd(struct performer *performer, const struct replay_step *step, int fd)
{
	void *input = performer->input;

	switch (step->action) {
	case ACT_READ:
	case ACT_WRITE:
		return transfer(performer, step, fd);
	case ACT_COPY:
		return copy(step, fd);
	case ACT_CLONE:
		return ioctl(step->target.handle->fd, FICLONE, fd);
	case ACT_CLOSE:
		return close_one(step->source.handle);
	case ACT_SEEK:
		return lseek(fd, step->offset, (int)step->flags);
	case ACT_FSYNC:
		return fsync(fd);
	case ACT_FDATASYNC:
		return fdatasync(fd);
	case ACT_SYNC_RANGE:
		return sync_file_range(fd, step->offset, step->size, step->flags);
	case ACT_TRUNCATE:
		return ftruncate(fd, step->size);
	case ACT_ALLOCATE:
		return fallocate(fd, (int)step->flags, step->offset, step->size);
	case ACT_ADVISE:
		return from_error(posix_fadvise(fd, step->offset, step->size, (int)step->flags));
	case ACT_READAHEAD:
		return readahead(fd, step->offset, step->size);
	case ACT_MAP:
		return map(step, fd);
	case ACT_SET_FLAGS:
		return fcntl(fd, F_SETFL, step->flags);
	case ACT_FLOCK:
		return flock(fd, (int)step->flags);
	case ACT_LOCK:
		return lock(step, fd);
	case ACT_STAT:
		return fstat(fd, input);
	case ACT_STATFS:
		return fstatfs(fd, input);
	case ACT_ACCESS:
		return faccessat(fd, "", (int)step->mode, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
	case ACT_LIST:
		return getdents64(fd, input, step->size);
	case ACT_LINK:
		return link_fd(performer, step, fd);
	case ACT_CHMOD:
		return fchmod(fd, step->mode);
	case ACT_CHOWN:
		return fchownat(fd, "", -1, -1, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
	case ACT_TOUCH:
		return futimens(fd, NULL);
	case ACT_GET_XATTR:
		return fgetxattr(fd, step->text->data, input, MIN_BUFFER);
	case ACT_SET_XATTR:
		return fsetxattr(fd, step->text->data, performer->output, step->size,
				 (int)step->flags);
	case ACT_REMOVE_XATTR:
		return fremovexattr(fd, step->text->data);
	case ACT_LIST_XATTRS:
		return flistxattr(fd, input, MIN_BUFFER);
	default:
		return from_error(EINVAL);
	}
}

/* For calls that cannot be told not to follow a symbolic link. */
static int64_t open_and_perform(struct performer *performer, const struct replay_step *step,
				int flags)
{
	AUTO_CLOSE int fd = jail_open(&performer->jail, step->source.name, flags, 0);

	return fd < 0 ? -1 : perform_on_fd(performer, step, fd);
}

static int open_name(struct performer *performer, const struct replay_step *step)
{
	int fd = jail_open(&performer->jail, step->source.name, (int)step->flags, step->mode);

	if (fd >= 0 && step->traits & STEP_TARGET_FD)
		step->target.handle->fd = fd;
	else if (fd >= 0)
		close(fd);
	return fd;
}

static int perform_on_both(struct performer *performer, const struct replay_step *step)
{
	struct jail_location at[2];

	if (!jail_find_both(&performer->jail, step->source.name, step->target.name, at))
		return -1;
	if (step->action == ACT_LINK)
		return linkat(at[0].dir, at[0].name, at[1].dir, at[1].name, 0);
	if (renameat2(at[0].dir, at[0].name, at[1].dir, at[1].name, step->flags) < 0)
		return -1;
	if (step->moved[0])
		atomic_store(&node_state(node_resolve(step->moved[0]))->live, step->target.name);
	if (step->moved[1])
		atomic_store(&node_state(node_resolve(step->moved[1]))->live, step->source.name);
	return 0;
}

/* Before Linux 6.6 the C library does it in four calls. */
static int change_mode(struct jail_location at, mode_t mode)
{
	if (syscall(SYS_fchmodat2, at.dir, at.name, mode, AT_SYMLINK_NOFOLLOW) == 0)
		return 0;
	if (errno != ENOSYS && errno != EPERM)
		return -1;
	return fchmodat(at.dir, at.name, mode, AT_SYMLINK_NOFOLLOW);
}

static int64_t perform_in_place(struct performer *performer, const struct replay_step *step)
{
	struct jail_location at = jail_find(&performer->jail, step->source.name);

	if (at.dir < 0)
		return -1;
	switch (step->action) {
	case ACT_STAT:
		return fstatat(at.dir, at.name, performer->input, AT_SYMLINK_NOFOLLOW);
	case ACT_ACCESS:
		return faccessat(at.dir, at.name, (int)step->mode, AT_SYMLINK_NOFOLLOW);
	case ACT_READLINK:
		return readlinkat(at.dir, at.name, performer->input, MIN_BUFFER);
	case ACT_MKDIR:
		return mkdirat(at.dir, at.name, step->mode);
	case ACT_MKNOD:
		return mknodat(at.dir, at.name, step->mode, 0);
	case ACT_SYMLINK:
		return symlinkat(step->text ? step->text->data : ".", at.dir, at.name);
	case ACT_UNLINK:
		return unlinkat(at.dir, at.name, (int)step->flags);
	case ACT_CHMOD:
		return change_mode(at, step->mode);
	case ACT_CHOWN:
		return fchownat(at.dir, at.name, -1, -1, AT_SYMLINK_NOFOLLOW);
	case ACT_TOUCH:
		return utimensat(at.dir, at.name, NULL, AT_SYMLINK_NOFOLLOW);
	default:
		return from_error(EINVAL);
	}
}

static int64_t perform_on_name(struct performer *performer, const struct replay_step *step)
{
	switch (step->action) {
	case ACT_OPEN:
		return open_name(performer, step);
	case ACT_LINK:
	case ACT_RENAME:
		return perform_on_both(performer, step);
	case ACT_SYNCFS:
		return syncfs(performer->jail.root);
	case ACT_TRUNCATE:
		return open_and_perform(performer, step, O_WRONLY);
	case ACT_STATFS:
		return open_and_perform(performer, step, O_PATH | O_NOFOLLOW);
	case ACT_GET_XATTR:
	case ACT_SET_XATTR:
	case ACT_REMOVE_XATTR:
	case ACT_LIST_XATTRS:
		return open_and_perform(performer, step, O_RDONLY);
	default:
		return perform_in_place(performer, step);
	}
}

int64_t perform(struct performer *performer, const struct replay_step *step)
{
	int64_t result = step->traits & STEP_SOURCE_FD
				 ? perform_on_fd(performer, step, step->source.handle->fd)
				 : perform_on_name(performer, step);

	if (result < 0)
		return -errno;
	return step_is_transfer(step) ? result : 0;
}

static void release(struct handle *handle)
{
	if (atomic_fetch_sub(&handle->uses, 1) == 1)
		close_fd(&handle->fd);
}

void release_handles(const struct replay_step *step)
{
	if (step->traits & STEP_SOURCE_FD)
		release(step->source.handle);
	if (step->traits & STEP_TARGET_FD)
		release(step->target.handle);
}
