#include "filetree/tree.h"

#include <limits.h>
#include <stdio.h>

enum { MAX_LINKS = 40 };

struct node *tree_new_node(struct tree *tree, struct name *at, enum presence presence)
{
	struct node *node = xcalloc(1, sizeof(*node) + tree->observer->node_extra);

	node->origin = node->at = at;
	node->presence = presence;
	node->links = 1;
	LL_PREPEND(tree->nodes, node);
	return node;
}

struct name *tree_new_name(struct tree *tree, struct node *dir, const char *text, size_t size)
{
	size_t extra_at = roundup(sizeof(struct name) + size + 1, sizeof(uint64_t));
	struct name *name = xcalloc(1, extra_at + tree->observer->name_extra);

	name->extra = (char *)name + extra_at;
	memcpy(name->text, text, size);
	name->dir = dir;
	name->initial = name->node = tree->absent;
	LL_PREPEND(tree->names, name);
	return name;
}

void tree_init(struct tree *tree, const struct tree_observer *observer)
{
	*tree = (struct tree){.observer = observer};

	struct name *root = tree->root = tree_new_name(tree, NULL, ".", 1);

	tree->absent = tree_new_node(tree, root, PRESENCE_ABSENT);
	root->dir = root->initial = root->node = tree_new_node(tree, root, PRESENCE_FOUND);
	root->node->mode = S_IFDIR;
	root->node->certain = true;
}

static void node_free(struct node *node)
{
	struct attribute *attribute, *next;

	LL_FOREACH_SAFE (node->attributes, attribute, next) {
		text_unref(attribute->name);
		free(attribute);
	}
	HASH_CLEAR(hh, node->children);
	text_unref(node->target);
	free(node);
}

void tree_deinit(struct tree *tree)
{
	struct node *node, *next_node;
	struct name *name, *next_name;

	LL_FOREACH_SAFE (tree->nodes, node, next_node)
		node_free(node);
	LL_FOREACH_SAFE (tree->names, name, next_name)
		free(name);
	HASH_RELEASE(tree->identities, free);
}

struct name *name_resolve(struct name *name)
{
	while (name->alias)
		name = name->alias;
	return name;
}

struct node *node_resolve(struct node *node)
{
	while (node->merged)
		node = node->merged;
	return node;
}

static bool is_root(const struct name *name)
{
	return strcmp(name->text, ".") == 0;
}

static struct name *parent_name(struct name *name)
{
	return name_resolve(name_dir(name)->at);
}

void name_put_path(struct buffer *out, struct name *name, struct name *(*name_of)(struct node *dir))
{
	const char *parts[MAX_TREE_DEPTH];
	size_t count = 0;

	for (name = name_resolve(name); !is_root(name) && count < MAX_TREE_DEPTH;
	     name = name_resolve(name_of(name_dir(name))))
		parts[count++] = name->text;
	if (!count)
		buffer_putc(out, '/');
	while (count) {
		buffer_putc(out, '/');
		buffer_puts(out, parts[--count]);
	}
}

static bool is_word(const char *text, size_t size, const char *word)
{
	return size == strlen(word) && memcmp(text, word, size) == 0;
}

struct name *tree_child(struct tree *tree, struct node *dir, const char *text, size_t size)
{
	struct name *name;

	HASH_FIND(hh, dir->children, text, size, name);
	if (name)
		return name;
	/* replay --execute stays in its directory because a name is one ordinary component. */
	if (!size || size > NAME_MAX || memchr(text, '/', size) || memchr(text, 0, size) ||
	    is_word(text, size, ".") || is_word(text, size, ".."))
		return NULL;
	name = tree_new_name(tree, dir, text, size);
	if (dir->presence == PRESENCE_UNKNOWN || dir->presence == PRESENCE_FOUND)
		name->initial = name->node = tree_new_node(tree, name, PRESENCE_UNKNOWN);
	HASH_ADD_KEYPTR(hh, dir->children, name->text, size, name);
	return name;
}

static struct name *unused_name(struct tree *tree, struct node *dir, const char *prefix)
{
	char text[32];
	struct name *name;
	size_t size;

	do {
		size = snprintf(text, sizeof(text), "%s%u", prefix, tree->hidden_count++);
		HASH_FIND(hh, dir->children, text, size, name);
	} while (name);
	return tree_child(tree, dir, text, size);
}

struct name *tree_hidden_name(struct tree *tree)
{
	if (!tree->hidden) {
		tree->hidden = unused_name(tree, tree->root->node, ".iotrace-")->node;
		tree->hidden->certain = true;
	}
	return unused_name(tree, tree->hidden, "");
}

struct node *tree_enter(struct tree *tree, struct name *name, struct path_lookup *lookup)
{
	struct node *node = name_node(name);

	/* The lookup goes on in a directory that does not exist, so that it ends in a name. */
	if (node == tree->absent)
		return name->node = tree_new_node(tree, name, PRESENCE_ABSENT);
	if (node->mode & S_IFMT && !S_ISDIR(node->mode)) {
		lookup->blocked = true;
		return tree_new_node(tree, name, PRESENCE_ABSENT);
	}
	return node;
}

/* What the kernel keeps in /proc, /sys and /dev is not part of the tree. */
static enum zone zone_of(const struct tree *tree, const struct name *name)
{
	const struct node *root = tree->root->node;

	if (name->dir == root && (!strcmp(name->text, "proc") || !strcmp(name->text, "sys")))
		return ZONE_PROC;
	if (name->dir->at->dir == root && !strcmp(name->dir->at->text, "dev") &&
	    strcmp(name->text, "shm") != 0)
		return !strcmp(name->text, "tty") || !strcmp(name->text, "pts") ? ZONE_TERMINALS
										: ZONE_DEVICES;
	return ZONE_TREE;
}

struct name *tree_follow(struct tree *tree, struct name *name, struct path_lookup *lookup)
{
	while (name && S_ISLNK(name_node(name)->mode)) {
		struct node *link = name_node(name);

		if (++lookup->links > MAX_LINKS || (!link->leads_to && !link->target)) {
			lookup->zone = ZONE_UNKNOWN;
			return NULL;
		}
		if (!link->leads_to)
			return tree_walk(tree, name_dir(name), link->target->data, true, lookup);
		name = name_resolve(link->leads_to);
		TREE_NOTIFY(tree, name_used, name);
		tree_use_ancestors(tree, name_dir(name));
	}
	return name;
}

static struct name *descend(struct tree *tree, struct node *dir, const char *text, size_t size,
			    struct path_lookup *lookup)
{
	if (is_word(text, size, "."))
		return name_resolve(dir->at);
	if (is_word(text, size, ".."))
		return parent_name(dir->at);

	struct name *name = tree_child(tree, dir, text, size);

	lookup->zone = name ? zone_of(tree, name) : ZONE_UNKNOWN;
	if (lookup->zone)
		return NULL;
	TREE_NOTIFY(tree, name_used, name);
	return name;
}

struct name *tree_walk(struct tree *tree, struct node *dir, const char *path, bool follow,
		       struct path_lookup *lookup)
{
	if (*path == '/')
		dir = tree->root->node;

	struct name *name = name_resolve(dir->at);

	for (path += strspn(path, "/"); *path;) {
		size_t size = strcspn(path, "/");

		name = descend(tree, dir, path, size, lookup);
		path += size;
		if (follow || *path)
			name = tree_follow(tree, name, lookup);
		if (!name)
			return NULL;
		path += strspn(path, "/");
		if (*path)
			dir = tree_enter(tree, name, lookup);
	}
	return name;
}

void tree_use_ancestors(struct tree *tree, struct node *dir)
{
	struct name *name = name_resolve(dir->at);

	for (size_t i = 0; i < MAX_TREE_DEPTH && !is_root(name); i++, name = parent_name(name))
		TREE_NOTIFY(tree, name_used, name);
}

bool tree_is_below(struct name *name, struct node *dir)
{
	for (size_t i = 0; i < MAX_TREE_DEPTH; i++, name = parent_name(name)) {
		if (is_root(name))
			return false;
		if (name_dir(name) == dir)
			return true;
	}
	return true;
}

void tree_confirm_directory(struct node *dir)
{
	while (dir->presence == PRESENCE_UNKNOWN ||
	       (dir->presence == PRESENCE_FOUND && !(dir->mode & S_IFMT))) {
		dir->presence = PRESENCE_FOUND;
		dir->mode |= S_IFDIR;
		dir = name_dir(dir->origin);
	}
}

struct node *tree_confirm(struct name *name, uint32_t type)
{
	struct node *node = name_node(name);

	tree_confirm_directory(name_dir(name));
	if (node->presence == PRESENCE_UNKNOWN)
		node->presence = PRESENCE_FOUND;
	if (node->presence == PRESENCE_FOUND && !(node->mode & S_IFMT))
		node->mode |= type;
	return node;
}
