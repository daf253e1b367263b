/* The directory that a run happens in. Functions return -1 after printing why. */
#pragma once

#include "execute/plan.h"

struct site {
	const char *path;
	int fd; /* -1 while it does not exist */
	bool occupied;
	bool has_fifo;
};

/* Refuses a directory that is not empty without `force`, or that leads outside. */
int site_open(struct site *site, const char *path, bool force);
int site_free_space(const struct site *site, uint64_t *bytes, uint64_t *inodes);
int site_create(struct site *site);
