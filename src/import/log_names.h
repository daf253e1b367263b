/* Which of the names on a command line are strace logs, and their files. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

struct log_name {
	char *path; /* or "-" */
	pid_t tid;  /* from a name such as strace -ff gives, or 0 */
	/* Or -1: of the many regular files of strace -ff, only the first stays open. */
	int fd;
	uint64_t size; /* 0 for a pipe */
	dev_t device;
	ino_t inode;
};

/* Zero-initialise. */
struct log_names {
	struct log_name *logs;
	size_t count, capacity;
	const char *other; /* the first name that is not a log, or NULL */
	int other_fd;	   /* with `other`: it stays open, or is -1 */
};

/*
 * Takes a file, a directory or "-", and consumes none of its bytes. Once `other` is set, the
 * names are not one log, and no more may be added. -1 after printing why.
 */
int log_names_add(struct log_names *names, const char *name, bool force);
void log_names_deinit(struct log_names *names);
