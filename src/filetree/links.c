#include "filetree/links.h"

static void merge_names(struct tree *tree, struct name *from, struct name *to, unsigned depth);

static void merge_facts(struct node *from, struct name *to)
{
	struct node *node = node_resolve(to->initial);

	if (from->presence == PRESENCE_FOUND) {
		node->presence = PRESENCE_FOUND;
		tree_confirm_directory(name_dir(to));
	}
	if (!(node->mode & S_IFMT))
		node->mode = from->mode;
	node->found_size = MAX(node->found_size, from->found_size);
	node->size = MAX(node->size, from->size);
	node->sized |= from->sized;
	node->changed |= from->changed;
	node->opened |= from->opened;
	node->flushed |= from->flushed;
	node->likely_directory |= from->likely_directory;
	LL_CONCAT(node->attributes, from->attributes);
	from->attributes = NULL;
	from->merged = node;
}

static void merge_children(struct tree *tree, struct node *from, unsigned depth)
{
	while (from->children) {
		struct name *child = from->children;

		HASH_DEL(from->children, child);
		merge_names(tree, child,
			    tree_child(tree, node_resolve(from), child->text, strlen(child->text)),
			    depth + 1);
	}
}

/* `from` has left its directory's table, and from now on stands for `to`. */
static void merge_names(struct tree *tree, struct name *from, struct name *to, unsigned depth)
{
	struct node *old = node_resolve(from->initial);
	struct path_lookup lookup = {0};

	if (!S_ISLNK(old->mode))
		to = tree_follow(tree, to, &lookup) ?: to;
	to = name_resolve(to);
	if (from == to || from == tree->root || from->alias)
		return;

	struct node *real = node_resolve(to->initial);

	from->alias = to;
	to->replaced |= from->replaced;
	if (name_node(to) == real && node_resolve(from->node) != old && to != tree->root)
		to->node = from->node;
	if (old == real || old == tree->absent || real == tree->absent || depth > MAX_TREE_DEPTH)
		return;
	if (!S_ISLNK(old->mode)) {
		merge_facts(old, to);
		merge_children(tree, old, depth);
	} else if (real->presence == PRESENCE_UNKNOWN) {
		if (to->node == to->initial)
			to->node = old;
		to->initial = old;
	}
}

static bool may_be_link(struct name *name)
{
	struct node *node = name_node(name);

	return !node->certain && !S_ISLNK(node->mode) && node == node_resolve(name->initial) &&
	       node->presence != PRESENCE_ABSENT;
}

/* Takes `name` out of its directory. Whoever still holds it will reach `end`. */
static struct name *replace_by_link(struct tree *tree, struct name *name, struct name *end)
{
	struct node *dir = name_dir(name);
	size_t size = strlen(name->text);
	struct name *listed;

	HASH_FIND(hh, dir->children, name->text, size, listed);
	if (listed != name)
		return name;

	struct name *successor = tree_new_name(tree, dir, name->text, size);
	struct node *link = tree_new_node(tree, successor, PRESENCE_FOUND);

	HASH_DEL(dir->children, name);
	HASH_ADD_KEYPTR(hh, dir->children, successor->text, size, successor);
	successor->initial = successor->node = link;
	link->mode = S_IFLNK;
	link->leads_to = end;
	tree_confirm_directory(dir);
	merge_names(tree, name, end, 0);
	return successor;
}

static bool is_hidden(const struct tree *tree, struct name *name)
{
	return name_dir(name) == tree->hidden;
}

/* What was learned about a link's end under a hidden name belongs to `end`. */
static void reveal(struct tree *tree, struct name *hidden, struct name *end)
{
	if (hidden != end && !tree_is_below(end, name_node(hidden)))
		merge_names(tree, hidden, end, 0);
}

static void learn_target(struct tree *tree, struct node *link, const char *target)
{
	struct name *end = name_resolve(link->leads_to);
	struct path_lookup lookup = {0};

	link->target = text_from(target);
	if (!is_hidden(tree, end))
		return;

	struct name *real = tree_walk(tree, name_dir(link->at), target, true, &lookup);

	if (real)
		reveal(tree, end, real);
	link->leads_to = NULL;
}

struct name *tree_found_link(struct tree *tree, struct name *name, const char *target)
{
	struct node *node = name_node(name);

	if (may_be_link(name)) {
		name = replace_by_link(tree, name, tree_hidden_name(tree));
		node = name_node(name);
	} else if (node->presence == PRESENCE_FOUND && !(node->mode & S_IFMT)) {
		/* It was renamed before anything looked at it. */
		node->mode = S_IFLNK;
		node->leads_to = tree_hidden_name(tree);
	}
	if (node->leads_to && !node->target && target && *target)
		learn_target(tree, node, target);
	return name;
}

static void mark_certain(struct name *name)
{
	struct node *node = name_node(name);

	if (node->presence != PRESENCE_ABSENT)
		node->certain = true;
	for (node = name_dir(name); !node->certain; node = name_dir(node->at))
		node->certain = true;
}

/* Blames the difference on the highest name that can explain it: /lib, not /lib/x/libc.so. */
static bool infer_link(struct tree *tree, struct name *given, struct name *real)
{
	struct name *link = NULL, *end = NULL;

	for (size_t i = 0; i < MAX_TREE_DEPTH && given != real && real != tree->root; i++) {
		if (may_be_link(given) && !tree_is_below(real, name_node(given))) {
			link = given;
			end = real;
		}
		if (strcmp(given->text, real->text) != 0)
			break;
		given = name_resolve(name_dir(given)->at);
		real = name_resolve(name_dir(real)->at);
	}
	if (link && is_hidden(tree, link))
		reveal(tree, link, end);
	else if (link)
		replace_by_link(tree, link, end);
	return link;
}

struct name *tree_reconcile(struct tree *tree, struct name *given, const char *path, bool follow)
{
	struct name *real =
		tree_walk(tree, tree->root->node, path, follow, &(struct path_lookup){0});

	if (real && given && given != real) {
		if (infer_link(tree, given, real))
			real = tree_walk(tree, tree->root->node, path, follow,
					 &(struct path_lookup){0});
		else if (node_exists(name_node(given)))
			return given; /* It was renamed before the tracer could look. */
	}
	if (real)
		mark_certain(real);
	return real;
}

/* Two names that were found with one inode are hard links. */
static struct node *identify(struct tree *tree, struct node *node, struct inode_key key)
{
	struct known_inode *identity;

	HASH_FIND(hh, tree->identities, &key, sizeof(key), identity);
	if (identity) {
		struct node *first = node_resolve(identity->node);

		if (first != node && S_ISREG(first->mode)) {
			node->merged = first;
			first->links++;
			return first;
		}
		return node;
	}
	identity = NEW(struct known_inode);
	identity->key = key;
	identity->node = node;
	HASH_ADD(hh, tree->identities, key, sizeof(key), identity);
	return node;
}

struct node *tree_describe(struct tree *tree, struct name *name, const struct stat_facts *facts,
			   uint32_t run)
{
	if (S_ISLNK(facts->mode))
		return name_node(tree_found_link(tree, name, NULL));

	struct node *node = tree_confirm(name, facts->mode & S_IFMT);

	if (node->presence != PRESENCE_FOUND || node->sized)
		return node;
	node->sized = true;
	node->mode |= facts->mode & ACCESSPERMS;
	tree->has_fifo |= S_ISFIFO(node->mode);
	if (!S_ISREG(node->mode) || node->changed)
		return node;
	node->size = node->found_size = MIN(facts->size, (uint64_t)INT64_MAX);
	if (!facts->inode)
		return node;
	return identify(tree, node, (struct inode_key){run, facts->device, facts->inode});
}
