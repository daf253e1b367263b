/* The directory that a run happens in. Functions return -1 after printing why. */
#pragma once

#include "execute/plan.h"

struct work_dir {
	const char *path;
	int fd; /* -1 while it does not exist */
	bool occupied;
	bool has_fifo;
};

/* Refuses a directory that is not empty without `force`, or that leads outside. */
int work_dir_open(struct work_dir *work_dir, const char *path, bool force);
int work_dir_free_space(const struct work_dir *work_dir, uint64_t *bytes, uint64_t *inodes);
int work_dir_create(struct work_dir *work_dir);
