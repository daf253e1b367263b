/*
 * The traced file system, as far as the trace reveals it: what was there at the
 * start, and what is there after the calls planned so far.
 *
 * Names and nodes live as long as the tree. A name may turn out to be a symbolic
 * link after calls have gone through it; it then becomes an alias of the name
 * that those calls really reached, and its node is merged into that name's.
 */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/text.h"
#include "event/arguments.h"
#include "execute/schedule.h"

/* Bounds every climb and descent: a trace may describe any depth, or a cycle. */
enum { MAX_TREE_DEPTH = 1024 };

enum presence {
	PRESENCE_UNKNOWN, /* no call has shown it, so it is not built */
	PRESENCE_FOUND,	  /* it was there at the start */
	PRESENCE_MADE,
	PRESENCE_ABSENT,
};

struct attribute {
	struct text *name;
	uint32_t size;
	bool found;
	struct attribute *next;
};

struct node {
	struct name *origin;	     /* where it was found or made */
	struct name *at;	     /* where it is in the plan */
	_Atomic(struct name *) live; /* where the run has moved it; NULL at its origin */
	struct name *children;
	struct node *merged;
	struct text *target;   /* a link's text, if known */
	struct name *leads_to; /* a link's end, where that was learned in place of its text */
	struct attribute *attributes;
	struct order shape; /* size, attributes, entries */
	struct order data;
	uint64_t found_size;
	uint64_t size;
	uint64_t used; /* bytes of it that take space */
	uint32_t mode; /* without a type while that is unknown */
	uint32_t links;
	enum presence presence;
	bool certain; /* no unseen link stands here */
	bool likely_directory;
	bool sized;   /* `found_size` is settled */
	bool changed; /* by the trace */
	bool opened;  /* so it needs real blocks */
	bool flushed; /* synced or opened with O_DIRECT, so it must start clean */
	bool unreal;  /* a device or socket that the trace made and the run does not */
	bool built;
	struct node *next;
};

struct name {
	struct node *dir;
	struct node *initial;
	struct node *node;
	struct name *alias;
	struct order order;
	bool replaced; /* the trace puts something here */
	struct name *next;
	UT_hash_handle hh;
	char text[]; /* one component, never ".."; "." only for the root */
};

struct tree {
	struct schedule *schedule; /* is told which names a walk uses */
	struct name *root;
	struct node *absent;
	struct node *hidden; /* holds what was found without a name */
	unsigned hidden_count;
	struct name *names;
	struct node *nodes;
	struct known_inode *identities;
	bool has_fifo;
};

struct path_lookup {
	enum skip skip; /* why it reached no name */
	bool blocked;	/* it went through something that is no directory */
	unsigned links;
};

void tree_init(struct tree *tree, struct schedule *schedule);
void tree_deinit(struct tree *tree);

struct name *name_resolve(struct name *name);
struct node *node_resolve(struct node *node);

static inline struct node *name_node(struct name *name)
{
	return node_resolve(name_resolve(name)->node);
}

static inline struct node *name_dir(struct name *name)
{
	return node_resolve(name_resolve(name)->dir);
}

static inline bool node_exists(const struct node *node)
{
	return node->presence == PRESENCE_FOUND || node->presence == PRESENCE_MADE;
}

static inline bool node_builds_as_directory(const struct node *node)
{
	return node->mode & S_IFMT ? S_ISDIR(node->mode) : node->likely_directory;
}

/* Where the run has it now. */
static inline struct name *node_live_name(struct node *node)
{
	struct name *live = atomic_load(&node->live);

	return name_resolve(live ? live : node->origin);
}

/* Appends its path below the root, as the run has it now: "/a/b". */
void name_put_path(struct buffer *out, struct name *name);

struct node *tree_new_node(struct tree *tree, struct name *at, enum presence presence);
/* A name that is in no directory's table yet. */
struct name *tree_new_name(struct tree *tree, struct node *dir, const char *text, size_t size);
/* NULL if `text` is no ordinary component. */
struct name *tree_child(struct tree *tree, struct node *dir, const char *text, size_t size);
struct name *tree_hidden_name(struct tree *tree);
/* The node to look into, to go through `name`. */
struct node *tree_enter(struct tree *tree, struct name *name, struct path_lookup *walk);

/* Follows `path` from `dir` as the kernel would. NULL with walk->skip set. */
struct name *tree_walk(struct tree *tree, struct node *dir, const char *path, bool follow,
		       struct path_lookup *walk);
struct name *tree_follow(struct tree *tree, struct name *name, struct path_lookup *walk);
/* Makes the next step wait for whatever put `dir` where it is. */
void tree_use_ancestors(struct tree *tree, struct node *dir);
bool tree_is_below(struct name *name, struct node *dir);

/* A call has shown that `name` exists, with `type` unless that is 0. */
struct node *tree_confirm(struct name *name, uint32_t type);
void tree_confirm_directory(struct node *dir);
/* The same with a stat's facts. `run` tells hosts apart. */
struct node *tree_describe(struct tree *tree, struct name *name, const struct stat_facts *facts,
			   uint32_t run);

/* links.c */

/* `name` is a symbolic link; `target` may be NULL. Returns the name that the link itself has. */
struct name *tree_found_link(struct tree *tree, struct name *name, const char *target);
/*
 * The kernel reached `path` where the tree went to `given`, which may be NULL.
 * Returns the name to use; NULL if there is none.
 */
struct name *tree_reconcile(struct tree *tree, struct name *given, const char *path, bool follow);
