/* Opening and mapping files whose names and contents come from a tracee. */
#pragma once

#include <sys/stat.h>

#include "base/util.h"

/* Opens a regular file for reading, or returns -1. Never opens a FIFO or a device. */
int open_regular(int directory, const char *path, int flags, struct stat *status);

/* Private, writable pages. If their file is cut short meanwhile, they read as zeros. */
struct mapped_file {
	uint8_t *bytes;
	size_t size;
	struct mapped_file *prev, *next;
};

/* Zeros if `fd` is negative. The fd may be closed afterwards. NULL on failure. */
struct mapped_file *mapped_file_new(int fd, size_t size);
void mapped_file_free(struct mapped_file *mapping);
