/* What the planner and the run keep with each name and node of the file tree. */
#pragma once

#include "execute/schedule.h"
#include "filetree/tree.h"

struct node_state {
	_Atomic(struct name *) live; /* where the run has moved it; NULL at its origin */
	struct order shape;	     /* uses of its size, attributes and entries */
	struct order data;	     /* uses of its contents */
	uint64_t used;		     /* bytes of it that take space */
	bool omitted; /* a device or socket that the trace made and the run does not */
	bool built;
};

static inline struct node_state *node_state(struct node *node)
{
	return (struct node_state *)node->extra;
}

static inline struct order *name_order(struct name *name)
{
	return name->extra;
}

static inline bool node_builds_as_directory(const struct node *node)
{
	return node->mode & S_IFMT ? S_ISDIR(node->mode) : node->likely_directory;
}

/* Where the run has it now. */
static inline struct name *node_live_name(struct node *node)
{
	struct name *live = atomic_load(&node_state(node)->live);

	return name_resolve(live ? live : node->origin);
}

/* Appends its path below the root, as the run has it now: "/a/b". */
static inline void put_live_path(struct buffer *out, struct name *name)
{
	name_put_path(out, name, node_live_name);
}

static inline void tree_state_deinit(struct tree *tree)
{
	for (struct name *name = tree->names; name; name = name->next)
		order_deinit(name_order(name));
	for (struct node *node = tree->nodes; node; node = node->next) {
		order_deinit(&node_state(node)->shape);
		order_deinit(&node_state(node)->data);
	}
}
