/* Symbolic and hard links that were there at the start, which a trace reveals late or by effect. */
#pragma once

#include "filetree/tree.h"

/* `name` is a symbolic link; `target` may be NULL. Returns the name that the link itself has. */
struct name *tree_found_link(struct tree *tree, struct name *name, const char *target);
/*
 * The kernel reached `path` where the tree went to `given`, which may be NULL.
 * Returns the name to use; NULL if there is none.
 */
struct name *tree_reconcile(struct tree *tree, struct name *given, const char *path, bool follow);
/* Like tree_confirm(), with a stat's facts. `run` tells hosts apart. */
struct node *tree_describe(struct tree *tree, struct name *name, const struct stat_facts *facts,
			   uint32_t run);
