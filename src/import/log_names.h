/* Which of the names on a command line are strace logs, and their files. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

struct log_name {
	char *path; /* or "-" */
	pid_t tid;  /* from a name such as strace -ff gives, or 0 */
	int fd;	    /* a pipe stays open, since its writer would take a close for the end; or -1 */
	dev_t device;
	ino_t inode;
};

/* Zero-initialise. */
struct log_names {
	struct log_name *logs;
	size_t count, capacity;
	const char *other; /* the first name that is not a log, or NULL */
	int *pipes;	   /* the open pipes among those */
	size_t pipe_count, pipe_capacity;
};

/* Takes a file, a directory or "-", and consumes none of its bytes. -1 after printing why. */
int log_names_add(struct log_names *names, const char *name, bool force);
void log_names_deinit(struct log_names *names);
