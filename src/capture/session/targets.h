/* What -p names. */
#pragma once

#include "capture/core/options.h"

struct targets {
	pid_t *pids; /* of processes, each once; the caller frees them */
	size_t count, capacity;
};

/* Returns STATUS_OK, or the status to end with after printing why. */
int targets_find(struct targets *targets, const struct string_list *specifications);
