#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

enum { FLUSH_SIZE = 64 * 1024 };

int write_all(int fd, const void *data, size_t size)
{
	const char *next = data;

	while (size) {
		ssize_t done = write(fd, next, size);

		if (done >= 0) {
			next += done;
			size -= (size_t)done;
		} else if (errno == EAGAIN) {
			/* The command may have made a description that we share non-blocking. */
			struct pollfd writable = {.fd = fd, .events = POLLOUT};

			if (poll(&writable, 1, -1) < 0 && errno != EINTR)
				return -1;
		} else if (errno != EINTR) {
			return -1;
		}
	}
	return 0;
}

static const char *remedy(int error)
{
	switch (error) {
	case ENOSPC:
	case EDQUOT:
		return "free some space or write elsewhere with -o";
	case EPIPE:
		return "its reader must take all of the output";
	case ENOENT:
		return "create the directory first";
	default:
		return "choose another place with -o";
	}
}

static int output_fail(struct output *output)
{
	if (!output->failed)
		notice("cannot write to %s: %m; %s", output->name, remedy(errno));
	output->failed = true;
	return -1;
}

static int open_command(struct output *output, char *command)
{
	char *argv[] = {"sh", "-c", command, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t mask;
	sigset_t defaults;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	output->fd = ends[1];

	/* The reader outlives Ctrl-C, so that it gets the end of the trace. */
	sigemptyset(&mask);
	sigaddset(&mask, SIGINT);
	sigemptyset(&defaults);
	sigaddset(&defaults, SIGPIPE);
	sigaddset(&defaults, SIGXFSZ);
	if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO))
		out_of_memory();
	posix_spawnattr_setsigmask(&attributes, &mask);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

	int error = posix_spawn(&output->command, "/bin/sh", &actions, &attributes, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	close(ends[0]);
	errno = error;
	return error ? -1 : 0;
}

static int open_flags(const struct output *output)
{
	return O_WRONLY | O_CLOEXEC | O_NOCTTY | (output->flags & OUTPUT_APPEND ? O_APPEND : 0);
}

static int create_file(const struct output *output, const char *path, int flags)
{
	return open(path, open_flags(output) | O_CREAT | flags,
		    output->flags & OUTPUT_PRIVATE ? 0600 : 0666);
}

static int open_file(struct output *output)
{
	struct stat status;

	output->fd = create_file(output, output->name, O_EXCL);
	output->created = output->fd >= 0;
	if (output->fd < 0 && errno == EEXIST)
		output->fd = create_file(output, output->name, 0);
	if (output->fd < 0 || fstat(output->fd, &status) < 0)
		return -1;
	output->is_file = S_ISREG(status.st_mode);
	return 0;
}

bool is_stdout_name(const char *name)
{
	return name && (strcmp(name, "-") == 0 || strcmp(name, "/dev/stdout") == 0);
}

bool is_stderr_name(const char *name)
{
	return !name || strcmp(name, "/dev/stderr") == 0;
}

int output_open(struct output *output, const char *name, unsigned flags)
{
	/* Opening /dev/stdout anew would empty a log that it appends to, and fails on a socket. */
	bool to_stdout = is_stdout_name(name);
	bool to_stderr = is_stderr_name(name);
	int result;

	*output = (struct output){.flags = flags, .fd = -1};
	output->name = xstrdup(to_stderr ? "standard error" : to_stdout ? "standard output" : name);
	if (to_stdout || to_stderr)
		result = output->fd =
			fcntl(to_stdout ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
	else if (name[0] == '|')
		result = open_command(output, output->name + 1);
	else
		result = open_file(output);
	if (result < 0) {
		output_fail(output);
		output_close(output);
		return -1;
	}
	output->is_terminal = isatty(output->fd);
	return 0;
}

/* Works on the resolved path, so that a link such as /dev/fd/3 is never renamed. */
static int set_old_aside(struct output *output)
{
	AUTO_FREE char *path = realpath(output->name, NULL);

	if (!path)
		return -1;

	AUTO_FREE char *old = xasprintf("%s.old", path);

	if (rename(path, old) < 0)
		return -1;
	close_fd(&output->fd);
	output->fd = create_file(output, path, O_EXCL);
	return output->fd < 0 ? -1 : 0;
}

static int replace_contents(struct output *output)
{
	struct stat status;

	if (fstat(output->fd, &status) < 0)
		return -1;
	if (status.st_size && output->flags & OUTPUT_KEEP_OLD)
		return set_old_aside(output);
	if (output->flags & OUTPUT_PRIVATE && status.st_mode & 077 && fchmod(output->fd, 0600) < 0)
		return -1;
	return ftruncate(output->fd, 0);
}

int output_start(struct output *output)
{
	bool replaces = !output->started && output->is_file && !output->created &&
			!(output->flags & OUTPUT_APPEND);

	output->started = true;
	if (replaces && replace_contents(output) < 0)
		return output_fail(output);
	return output->failed ? -1 : 0;
}

int output_flush(struct output *output)
{
	size_t size = output->buffer.size;

	output->buffer.size = 0;
	if (size &&
	    (output_start(output) < 0 || write_all(output->fd, output->buffer.data, size) < 0))
		return output_fail(output);
	output->written += size;
	return output->failed ? -1 : 0;
}

int output_commit(struct output *output)
{
	if (output->is_terminal || output->buffer.size >= FLUSH_SIZE)
		return output_flush(output);
	return output->failed ? -1 : 0;
}

/* Its failure is only said: the exit status stays that of the traced command. */
static void await_command(const struct output *output)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(output->command, &status, 0)) < 0 || status == 0)
		return;
	if (WIFEXITED(status))
		notice("the command of -o '%s' failed with status %d; its output may be incomplete",
		       output->name, WEXITSTATUS(status));
	else
		notice("the command of -o '%s' was killed by signal %d; its output may be incomplete",
		       output->name, WTERMSIG(status));
}

int output_close(struct output *output)
{
	output_flush(output);
	if (output->fd >= 0 && close(output->fd) < 0 && errno != EINTR)
		output_fail(output);
	if (output->created && !output->started)
		unlink(output->name);
	if (output->command > 0)
		await_command(output);

	int result = output->failed ? -1 : 0;

	buffer_deinit(&output->buffer);
	free(output->name);
	*output = (struct output){.fd = -1};
	return result;
}
