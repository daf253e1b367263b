/* How the file system after a run differs from that before it, and what the run read. */
#pragma once

#include "filetree/tree.h"

enum path_use {
	PATH_WAS_READ = 1 << 0,	   /* read, listed, mapped or executed */
	PATH_WAS_CREATED = 1 << 1, /* a file was made with this name, or linked or renamed to it */
	PATH_WAS_CHANGED = 1 << 2, /* in its contents or attributes */
	PATH_WAS_REMOVED = 1 << 3, /* unlinked, or renamed to something else */
	PATH_WAS_MISSING = 1 << 4, /* a call on it failed with ENOENT */
};

enum { PATH_USE_COUNT = 5, ALL_PATH_USES = (1 << PATH_USE_COUNT) - 1 };

/* "read", "created" ... for the use 1 << `bit`. */
const char *path_use_name(unsigned bit);

/* The `extra` bytes of each name and node of the tree. */
static inline unsigned *uses_of(void *extra)
{
	return extra;
}

/* Zero-initialise it. */
struct net_effect {
	/*
	 * Sorted so that a directory comes just before its contents. Here a path was created if
	 * only the end has it, removed if only the start has, and changed if both have and differ.
	 * Listing a directory is no read. A name that existed at either time is not missing.
	 */
	struct touched_path {
		char *path;
		unsigned uses;
		bool is_directory;
		const struct node *before, *after; /* or NULL */
	} * paths;
	size_t count, capacity;
	size_t temporary; /* names that came and went */
	size_t unplaced;  /* behind a link whose target the trace does not reveal */
};

void net_effect_of(struct net_effect *effect, struct tree *tree);
void net_effect_deinit(struct net_effect *effect);
