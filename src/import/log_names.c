#include "import/log_names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/input_file.h"
#include "base/match.h"
#include "import/span.h"

/* A binary trace has control bytes and NULs in every header. */
enum { SAMPLE_SIZE = 64 };

static ssize_t peek_pipe(int fd, char *sample)
{
	int copy[2];

	if (pipe2(copy, O_CLOEXEC) < 0)
		return -1;

	ssize_t size = TEMP_FAILURE_RETRY(tee(fd, copy[1], SAMPLE_SIZE, 0));

	if (size > 0)
		size = read(copy[0], sample, SAMPLE_SIZE);
	close_fd(&copy[0]);
	close_fd(&copy[1]);
	return size;
}

static bool holds_text(int fd, mode_t mode)
{
	char sample[SAMPLE_SIZE];
	ssize_t size = S_ISFIFO(mode)	? peek_pipe(fd, sample)
		       : S_ISSOCK(mode) ? recv(fd, sample, sizeof(sample), MSG_PEEK)
		       : S_ISREG(mode)	? pread(fd, sample, sizeof(sample), lseek(fd, 0, SEEK_CUR))
					: 0;

	for (ssize_t i = 0; i < size; i++)
		if (!sample[i] ||
		    ((uint8_t)sample[i] < ' ' && !strchr("\a\b\t\n\f\r\033", sample[i])))
			return false;
	return size > 0 && sample[0] != '\211';
}

static pid_t tid_in_name(const char *path)
{
	const char *dot = strrchr(path, '.');
	struct span digits = {dot ? dot + 1 : path, dot ? dot + strlen(dot) : path};
	uint64_t tid;

	return span_size(digits) < 8 && span_take_digits(&digits, 10, &tid) && !span_size(digits)
		       ? (pid_t)tid
		       : 0;
}

/* Returns 1 if it is a log. Else *fd stays open, or is -1 for the reader of traces to explain. */
static int add_file(struct log_names *names, const char *path, bool force, int *fd)
{
	bool standard = strcmp(path, "-") == 0;
	struct stat status;

	*fd = input_file_open(path);
	if (*fd < 0 || fstat(*fd, &status) < 0 || !holds_text(*fd, status.st_mode))
		return 0;

	bool is_named_file = S_ISREG(status.st_mode) && !standard;

	if (!standard && !force && input_file_check_owner(path, &status) < 0)
		return -1;
	GROW(names->logs, names->capacity, names->count + 1);
	names->logs[names->count] = (struct log_name){
		.path = xstrdup(path),
		.tid = tid_in_name(path),
		.fd = is_named_file && names->count ? -1 : take_fd(fd),
		.size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0,
		.device = status.st_dev,
		.inode = status.st_ino,
	};
	names->count++;
	return 1;
}

/* Returns 1 if it has logs of strace -ff. One with a trace in it is a directory of traces. */
static int add_directory(struct log_names *names, const char *name, bool force)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(name, &entries, NULL, versionsort);
	bool has_traces = false;
	int result = 0;

	for (int i = 0; i < count; i++)
		has_traces |= has_suffix(entries[i]->d_name, ".bin") ||
			      has_suffix(entries[i]->d_name, ".iot");
	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		AUTO_FREE char *path =
			xasprintf("%s%s%s", name, has_suffix(name, "/") ? "" : "/", entry->d_name);
		struct stat status;

		if (result < 0 || has_traces || !tid_in_name(entry->d_name) ||
		    stat(path, &status) < 0 || !S_ISREG(status.st_mode))
			continue;

		AUTO_CLOSE int fd = -1;
		int added = access(path, R_OK) < 0
				    ? fail("cannot read %s: %m; check its permissions", path)
				    : add_file(names, path, force, &fd);

		result = added ? added : result;
	}
	return result;
}

int log_names_add(struct log_names *names, const char *name, bool force)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;
	bool found = strcmp(name, "-") != 0 && stat(name, &status) == 0;
	int added = found && S_ISDIR(status.st_mode) ? add_directory(names, name, force)
						     : add_file(names, name, force, &fd);
	/* strace -ff leaves an empty file for a thread that made none of the chosen calls. */
	bool is_idle_thread =
		found && S_ISREG(status.st_mode) && !status.st_size && tid_in_name(name);

	if (!added && !is_idle_thread) {
		names->other = name;
		names->other_fd = take_fd(&fd);
	}
	return MIN(added, 0);
}

void log_names_deinit(struct log_names *names)
{
	for (size_t i = 0; i < names->count; i++) {
		free(names->logs[i].path);
		close_fd(&names->logs[i].fd);
	}
	if (names->other)
		close_fd(&names->other_fd);
	free(names->logs);
	*names = (struct log_names){0};
}
