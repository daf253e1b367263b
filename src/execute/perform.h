/* Makes one step's system call. */
#pragma once

#include "execute/jail.h"

/* Every buffer has at least this size, which suits a path or an attribute. */
enum { MIN_BUFFER = 1 << 16 };

struct performer {
	struct jail jail;
	void *input;	    /* for the lane's largest read; aligned for O_DIRECT */
	const void *output; /* for the plan's largest write */
};

/* Returns -errno, the bytes of a transfer, or 0. The step's handles must be open. */
int64_t perform(struct performer *performer, const struct replay_step *step);

/* Closes each handle of the step that has no later use. */
void release_handles(const struct replay_step *step);
