#include "execute/work_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "execute/jail.h"

/* A file with hard links that the survey has not met yet. */
struct linked {
	uint64_t inode;
	uint64_t unmet;
	UT_hash_handle hh;
	char path[];
};

struct survey {
	struct work_dir *work_dir;
	struct buffer path;
	struct linked *linked;
	bool force;
};

static int refuse(const struct survey *survey, const char *path, const char *fault)
{
	return fail("cannot execute in %s: %s %s; remove it, or choose another directory",
		    survey->work_dir->path, path, fault);
}

static int cannot_check(struct survey *survey)
{
	return fail("cannot check %s: %m; make it readable, or choose an empty directory",
		    buffer_string(&survey->path));
}

static int cannot_use(const char *path)
{
	return fail(
		"cannot execute in %s: %m; name a new or empty directory in one that you can write to",
		path);
}

static void count_link(struct survey *survey, const struct stat *status)
{
	uint64_t inode = status->st_ino;
	struct linked *linked;

	HASH_FIND(hh, survey->linked, &inode, sizeof(inode), linked);
	if (!linked) {
		linked = xcalloc(1, sizeof(*linked) + survey->path.size + 1);
		linked->inode = inode;
		linked->unmet = status->st_nlink;
		memcpy(linked->path, survey->path.data, survey->path.size);
		HASH_ADD(hh, survey->linked, inode, sizeof(inode), linked);
	}
	if (--linked->unmet == 0) {
		HASH_DEL(survey->linked, linked);
		free(linked);
	}
}

static int survey_directory(struct survey *survey, int parent, const char *name, unsigned depth);

static int survey_entry(struct survey *survey, int dir, const char *name, unsigned depth)
{
	const char *path = buffer_string(&survey->path);
	AUTO_CLOSE int fd = open_confined(dir, name, O_PATH | O_NOFOLLOW, 0);
	struct stat status;

	if (fd < 0 && errno == EXDEV)
		return refuse(survey, path, "is a mount point");
	if (fd < 0 || fstat(fd, &status) < 0)
		return cannot_check(survey);
	close_fd(&fd);
	if (S_ISDIR(status.st_mode))
		return survey_directory(survey, dir, name, depth + 1);
	if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
		return refuse(survey, path, "is a device");
	survey->work_dir->has_fifo |= S_ISFIFO(status.st_mode);
	if (status.st_nlink > 1)
		count_link(survey, &status);
	return 0;
}

static void close_directory(DIR **directory)
{
	if (*directory)
		closedir(*directory);
}

static int survey_directory(struct survey *survey, int parent, const char *name, unsigned depth)
{
	if (depth > MAX_TREE_DEPTH)
		return refuse(survey, buffer_string(&survey->path), "lies too deep to check");

	AUTO_CLOSE int fd = open_confined(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
	CLEANUP(close_directory) DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	size_t size = survey->path.size;
	const struct dirent *entry;

	if (!directory && errno == ENOSYS)
		return fail(
			"--execute needs openat2(), of Linux 5.6, to stay inside its directory; use a newer kernel, or --format fio");
	if (!directory)
		return cannot_check(survey);
	take_fd(&fd);
	while (errno = 0, (entry = readdir(directory))) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		if (!survey->force)
			return fail(
				"%s is not empty; choose an empty directory, or add --force to overwrite what the trace names",
				survey->work_dir->path);
		survey->work_dir->occupied = true;
		buffer_printf(&survey->path, "/%s", entry->d_name);
		if (survey_entry(survey, dirfd(directory), entry->d_name, depth) < 0)
			return -1;
		survey->path.size = size;
	}
	return errno ? cannot_check(survey) : 0;
}

/*
 * A trace can move anything to any name, so checking the names that it opens
 * would not do. Nothing in the whole directory may be a way out.
 */
static int survey_site(struct work_dir *work_dir, bool force)
{
	struct survey survey = {.work_dir = work_dir, .force = force};

	buffer_puts(&survey.path, work_dir->path);

	int result = survey_directory(&survey, work_dir->fd, ".", 0);

	if (result == 0 && survey.linked)
		result = refuse(&survey, survey.linked->path, "has a hard link outside");
	HASH_RELEASE(survey.linked, free);
	buffer_deinit(&survey.path);
	return result;
}

int work_dir_open(struct work_dir *work_dir, const char *path, bool force)
{
	*work_dir = (struct work_dir){.path = path,
				      .fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
	if (work_dir->fd >= 0)
		return survey_site(work_dir, force);
	return errno == ENOENT && *path ? 0 : cannot_use(path);
}

int work_dir_free_space(const struct work_dir *work_dir, uint64_t *bytes, uint64_t *inodes)
{
	AUTO_FREE char *copy = xstrdup(work_dir->path);
	struct statvfs status;

	if ((work_dir->fd >= 0 ? fstatvfs(work_dir->fd, &status)
			       : statvfs(dirname(copy), &status)) < 0)
		return cannot_use(work_dir->path);
	/* A total of zero means that the file system sets no limit. */
	*bytes = status.f_blocks ? status.f_bavail * status.f_frsize : INT64_MAX;
	*inodes = status.f_files ? status.f_favail : INT64_MAX;
	return 0;
}

int work_dir_create(struct work_dir *work_dir)
{
	if (work_dir->fd >= 0)
		return 0;
	/* Private, like the trace, because its file names come from the trace. */
	if (mkdir(work_dir->path, S_IRWXU) < 0)
		return cannot_use(work_dir->path);
	if (work_dir_open(work_dir, work_dir->path, false) < 0)
		return -1;
	return work_dir->fd < 0 ? cannot_use(work_dir->path) : 0;
}
