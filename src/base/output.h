/*
 * A buffered destination: a file, stdout, stderr or a command's input.
 *
 * output_open() proves that it can be written but destroys nothing: an existing
 * file keeps its contents until output_start(), which a sink calls on its first
 * event. The first error is reported, and every later call fails silently.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

enum output_flag {
	OUTPUT_APPEND = 1 << 0,
	OUTPUT_PRIVATE = 1 << 1,  /* mode 0600 */
	OUTPUT_KEEP_OLD = 1 << 2, /* an existing file becomes NAME.old */
};

struct output {
	struct buffer buffer; /* append whole records here, then call output_commit() */
	char *name;
	uint64_t written;
	unsigned flags;
	int fd;
	pid_t command;
	bool is_file; /* a regular file that was opened by name */
	bool is_terminal;
	bool created;
	bool started;
	bool failed;
};

/* "-" and "/dev/stdout". `name` may be NULL. */
bool is_stdout_name(const char *name);
/* NULL and "/dev/stderr". */
bool is_stderr_name(const char *name);

/* `name` is a path, "-" for stdout, "|command", or NULL for stderr. On failure, skip the close. */
int output_open(struct output *output, const char *name, unsigned flags);
int output_start(struct output *output);
/* Writes the buffer if it is large or goes to a terminal. */
int output_commit(struct output *output);
int output_flush(struct output *output);
/* Flushes and waits for the command. Removes a file that was created but never started. */
int output_close(struct output *output);

/* Writes everything, also to a non-blocking fd. Sets errno and prints nothing. */
int write_all(int fd, const void *data, size_t size);
