/*
 * The only way from a name of the plan to the file system.
 *
 * A directory is opened one component at a time from the root, through no link
 * and over no mount point. Callers pass its fd and the name's one component to
 * an *at() call that follows nothing. So no link in the tree, whoever made it
 * and wherever it points, leads out. Each thread has a jail of its own.
 */
#pragma once

#include "execute/tree_state.h"

enum { JAIL_MAX_SLOTS = 64 };

struct jail {
	int root; /* borrowed */
	const struct node *root_node;
	bool has_fifo;
	uint64_t clock;
	size_t slot_count;
	struct jail_slot {
		const struct node *dir;
		uint64_t used;
		int fd;
	} slots[JAIL_MAX_SLOTS];
};

/* Where a name is. `dir` is the jail's, and good until its next use. */
struct jail_location {
	int dir; /* -1 with errno set */
	const char *name;
};

/* It keeps up to `slot_count` directories open. */
void jail_init(struct jail *jail, int root, const struct tree *tree, size_t slot_count);
void jail_deinit(struct jail *jail);

struct jail_location jail_find(struct jail *jail, struct name *name);
/* Finds two names at once. False with errno set. */
bool jail_find_both(struct jail *jail, struct name *first, struct name *second,
		    struct jail_location places[2]);
/* These return -1 with errno set. */
int jail_open(struct jail *jail, struct name *name, int flags, mode_t mode);
int open_confined(int dir, const char *name, int flags, mode_t mode);
