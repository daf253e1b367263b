/* From a call's path arguments to the names of the tree. */
#pragma once

#include "filetree/tree.h"

/* The named argument; a blank one if the call has none. */
static inline const struct arg *arg_named(const struct call_event *call, const char *name)
{
	static const struct arg blank;
	int index = call_arg_index(call->row, name);

	return index < 0 ? &blank : &call->args[index];
}

/* The bytes as a string for the caller to free; NULL if there are none. */
char *string_of(struct bytes bytes);
struct stat_facts file_facts(const struct file *file);

/* The argument that names the source or the target, or -1. A path wins over its directory fd. */
int role_index(const struct call *row, enum arg_role role);
/* The file behind the directory fd that goes with path argument `index`, or NULL. */
const struct file *directory_before(const struct call_event *call, int index);
/* With AT_EMPTY_PATH, and in futimens(), the directory fd is the file. */
bool is_empty_path(const struct arg *arg);

/* The file that the call's source or target path names, as it was spelled; NULL for an fd. */
const struct file *file_named(const struct call_event *call, enum arg_role role);

/*
 * Looks up path argument `index`. `open_dir` is the node that its directory fd was opened
 * on, or NULL if that is unknown. Returns NULL if the path leads out of the tree.
 */
struct name *tree_find_argument(struct tree *tree, const struct call_event *call, int index,
				struct node *open_dir, bool follow, struct path_lookup *lookup);
/*
 * The kernel's own name for what an open reached tells of links that the path went through.
 * Returns the name to use in place of `given`. Either may be NULL.
 */
struct name *tree_check_open(struct tree *tree, const struct call_event *call, uint32_t flags,
			     struct name *given, bool follow);
