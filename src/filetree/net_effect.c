#include "filetree/net_effect.h"

const char *path_use_name(unsigned bit)
{
	static const char *const names[PATH_USE_COUNT] = {"read", "created", "changed", "removed",
							  "missing"};

	return names[bit];
}

static struct name *first_name(struct node *dir)
{
	return dir->origin;
}

static struct name *latest_name(struct node *dir)
{
	return dir->at;
}

static void add_path(struct net_effect *effect, struct name *name,
		     struct name *(*name_of)(struct node *dir), struct touched_path touched)
{
	AUTO_BUFFER struct buffer path = {0};

	name_put_path(&path, name, name_of);
	touched.path = xstrdup(buffer_string(&path));
	GROW(effect->paths, effect->capacity, effect->count + 1);
	effect->paths[effect->count++] = touched;
}

/* Whether a directory above it was there, and is gone by the end. */
static bool is_orphaned(const struct tree *tree, struct name *name)
{
	for (size_t depth = 0; name != tree->root && depth < MAX_TREE_DEPTH; depth++) {
		struct node *dir = name_dir(name);

		name = name_resolve(dir->at);
		if (node_exists(dir) && name_node(name) != dir)
			return true;
	}
	return false;
}

/* A name gives an entry for the start and one for the end, since a directory above may move. */
static void add_name(struct net_effect *effect, struct tree *tree, struct name *name)
{
	struct node *before = node_resolve(name->initial), *after = name_node(name);
	unsigned uses = *uses_of(name->extra);
	bool orphaned = is_orphaned(tree, name);

	if (before->presence == PRESENCE_FOUND)
		add_path(effect, name, first_name,
			 (struct touched_path){.uses = uses & PATH_WAS_READ, .before = before});
	if (node_exists(after) && !orphaned)
		add_path(effect, name, latest_name,
			 (struct touched_path){.uses = after->presence == PRESENCE_MADE
							       ? uses & PATH_WAS_READ
							       : 0,
					       .after = after});
	else if (before->presence == PRESENCE_FOUND)
		return;
	else if (uses & PATH_WAS_CREATED)
		effect->temporary++;
	else if (uses & PATH_WAS_MISSING && !orphaned)
		add_path(effect, name, latest_name,
			 (struct touched_path){.uses = PATH_WAS_MISSING});
}

static int rank_of(char byte)
{
	return byte == '/' ? 1 : byte ? (uint8_t)byte + 1 : 0;
}

static int compare_paths(const void *left, const void *right)
{
	const char *a = ((const struct touched_path *)left)->path,
		   *b = ((const struct touched_path *)right)->path;

	for (; *a && *a == *b; a++)
		b++;
	return rank_of(*a) - rank_of(*b);
}

static void judge(struct touched_path *touched)
{
	const struct node *before = touched->before, *after = touched->after;

	if (!before && !after)
		return;
	touched->is_directory = S_ISDIR((after ?: before)->mode);
	touched->uses &= touched->is_directory ? 0 : PATH_WAS_READ;
	if (!before)
		touched->uses |= PATH_WAS_CREATED;
	else if (!after)
		touched->uses |= PATH_WAS_REMOVED;
	else if (before == after ? *uses_of((void *)after->extra) & PATH_WAS_CHANGED
				 : !(S_ISDIR(before->mode) && S_ISDIR(after->mode)))
		touched->uses |= PATH_WAS_CHANGED;
}

/* Makes one entry of those for each path, and drops it if nothing happened there. */
static void merge_paths(struct net_effect *effect)
{
	size_t kept = 0;

	if (effect->count)
		qsort(effect->paths, effect->count, sizeof(*effect->paths), compare_paths);
	for (size_t i = 0; i < effect->count;) {
		struct touched_path touched = effect->paths[i++];

		for (; i < effect->count && strcmp(effect->paths[i].path, touched.path) == 0; i++) {
			touched.uses |= effect->paths[i].uses;
			touched.before = touched.before ?: effect->paths[i].before;
			touched.after = touched.after ?: effect->paths[i].after;
			free(effect->paths[i].path);
		}
		judge(&touched);
		if (touched.uses)
			effect->paths[kept++] = touched;
		else
			free(touched.path);
	}
	effect->count = kept;
}

void net_effect_of(struct net_effect *effect, struct tree *tree)
{
	struct name *name;
	struct node *node;

	LL_FOREACH (tree->names, name)
		*uses_of(name_resolve(name)->extra) |= *uses_of(name->extra);
	LL_FOREACH (tree->nodes, node)
		*uses_of(node_resolve(node)->extra) |= *uses_of(node->extra);
	LL_FOREACH (tree->names, name) {
		if (name->alias)
			continue;
		if (tree->hidden && tree_is_below(name, tree->hidden))
			effect->unplaced += (*uses_of(name->extra) & ~PATH_WAS_MISSING) != 0;
		else
			add_name(effect, tree, name);
	}
	merge_paths(effect);
}

void net_effect_deinit(struct net_effect *effect)
{
	for (size_t i = 0; i < effect->count; i++)
		free(effect->paths[i].path);
	free(effect->paths);
	*effect = (struct net_effect){0};
}
