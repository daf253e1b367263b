/*
 * The traced file system, as far as the trace reveals it: what was there at the
 * start, and what is there after the calls seen so far.
 *
 * A node is a file, like an inode; a name is an entry of a directory. events.h
 * feeds a tree with whole events.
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
#include "filetree/zone.h"

/* Bounds every climb and descent: a trace may describe any depth, or a cycle. */
enum { MAX_TREE_DEPTH = 1024 };

enum presence {
	PRESENCE_UNKNOWN, /* no call has shown it */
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
	struct name *origin; /* where it was found or made */
	struct name *at;     /* where it is now */
	struct name *children;
	struct node *merged;   /* the node that it turned out to be */
	struct text *target;   /* a link's text, if known */
	struct name *leads_to; /* a link's end, where that was learned in place of its text */
	struct attribute *attributes;
	uint64_t found_size;
	uint64_t size;
	uint32_t mode; /* without a type while that is unknown */
	uint32_t links;
	enum presence presence;
	bool certain; /* no undiscovered symbolic link has its name */
	bool likely_directory;
	bool sized;   /* `found_size` is settled */
	bool changed; /* by the trace */
	bool opened;  /* without O_PATH */
	bool flushed; /* synced or opened with O_DIRECT */
	struct node *next;
	uint64_t extra[]; /* see struct tree_observer */
};

struct name {
	struct node *dir;
	struct node *initial;
	struct node *node;
	struct name *alias;
	bool replaced; /* the trace puts something here */
	void *extra;   /* see struct tree_observer */
	struct name *next;
	UT_hash_handle hh;
	char text[]; /* one component, never ".."; "." only for the root */
};

struct known_inode {
	struct inode_key {
		uint64_t run, device, inode;
	} key;
	struct node *node;
	UT_hash_handle hh;
};

struct tree;

/*
 * How the tree's owner follows what happens in it. Any function may be NULL. Each name
 * and node gets `extra` bytes for the owner, zeroed and aligned for 64-bit values.
 */
struct tree_observer {
	size_t name_extra, node_extra;
	/* The result of a path lookup depends on the name. */
	void (*name_used)(struct tree *tree, struct name *name);
	/* The name is about to lead to another node, or to none. */
	void (*name_changed)(struct tree *tree, struct name *name);
	void (*node_made)(struct tree *tree, struct node *node);
	void (*node_unlinked)(struct tree *tree, struct node *node, bool was_last_link);
};

#define TREE_NOTIFY(tree, what, ...)                                                               \
	((tree)->observer->what ? (tree)->observer->what(tree, __VA_ARGS__) : (void)0)

struct tree {
	const struct tree_observer *observer;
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
	enum zone zone; /* why it reached no name */
	bool blocked;	/* it went through something that is no directory */
	unsigned links;
};

void tree_init(struct tree *tree, const struct tree_observer *observer);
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

/* Appends its absolute path. `name_of` says where each directory above it is. */
void name_put_path(struct buffer *out, struct name *name,
		   struct name *(*name_of)(struct node *dir));

struct node *tree_new_node(struct tree *tree, struct name *at, enum presence presence);
/* A name that is in no directory's table yet. */
struct name *tree_new_name(struct tree *tree, struct node *dir, const char *text, size_t size);
/* NULL if `text` is no ordinary component. */
struct name *tree_child(struct tree *tree, struct node *dir, const char *text, size_t size);
/* A made-up name, for a file whose real one the trace does not give. */
struct name *tree_hidden_name(struct tree *tree);
/* The node to look into, to go through `name`. */
struct node *tree_enter(struct tree *tree, struct name *name, struct path_lookup *lookup);

/* Follows `path` from `dir` as the kernel would. NULL with lookup->zone set. */
struct name *tree_walk(struct tree *tree, struct node *dir, const char *path, bool follow,
		       struct path_lookup *lookup);
struct name *tree_follow(struct tree *tree, struct name *name, struct path_lookup *lookup);
/* Tells the observer that a lookup depends on the names of `dir` and all above it. */
void tree_use_ancestors(struct tree *tree, struct node *dir);
bool tree_is_below(struct name *name, struct node *dir);

/* A call has shown that `name` exists, with `type` unless that is 0. */
struct node *tree_confirm(struct name *name, uint32_t type);
void tree_confirm_directory(struct node *dir);
