/* A trace, turned into a tree to build and steps to run. */
#pragma once

#include "execute/draft.h"

/* What the tree takes at the start, and the run at its fullest. */
struct space_needs {
	uint64_t directories, files, links;
	uint64_t bytes;
	uint64_t peak_bytes, peak_inodes;
};

void plan_init(struct replay_plan *plan);
void plan_deinit(struct replay_plan *plan);
struct space_needs plan_needs(const struct replay_plan *plan);
