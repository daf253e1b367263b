/* What successful calls do to the tree, and what they reveal of it. */
#pragma once

#include "filetree/tree.h"

/* `type` is S_IFREG or the like; for tree_unlink(), 0 if it is unknown. */
struct node *tree_create(struct tree *tree, struct name *name, uint32_t type);
void tree_unlink(struct tree *tree, struct name *name, uint32_t type);
/* Gives the node one more name. */
void tree_link(struct tree *tree, struct node *node, struct name *name);
/*
 * False, with nothing moved, if a directory would end up inside itself. Otherwise `moved`
 * gets the nodes that went to `to` and to `from`, or NULL.
 */
bool tree_rename(struct tree *tree, struct name *from, struct name *to, bool exchanges,
		 struct node *moved[2]);
/*
 * Returns the node that an open with these native O_* flags reached, and says whether it
 * made it. Corrects *name if that turns out to be a symbolic link.
 */
struct node *tree_open(struct tree *tree, const struct event *event, uint32_t flags,
		       struct name **name, bool *created);
/* Returns the socket file that a bind() made, or NULL. */
struct node *tree_bind(struct tree *tree, const struct call_event *call);

/* From a getdents() of `dir`. */
void tree_learn_entries(struct tree *tree, const struct call_event *call, struct node *dir);
/* From a readlink(). Like the next, it returns the name to use from now on. */
struct name *tree_learn_link(struct tree *tree, const struct call_event *call, struct name *name);
/* From any other call: that the file exists, and a stat's facts. */
struct name *tree_learn_file(struct tree *tree, const struct event *event, struct name *name,
			     bool followed);
