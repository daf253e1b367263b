#include "filetree/changes.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "filetree/links.h"
#include "filetree/lookup.h"

static void set_node(struct tree *tree, struct name *name, struct node *node)
{
	tree_confirm_directory(name_dir(name));
	TREE_NOTIFY(tree, name_changed, name);
	name->node = node;
	if (node_exists(node)) {
		name->replaced = true;
		node->at = name;
	}
}

static struct node *make_node(struct tree *tree, struct name *name, uint32_t type)
{
	struct node *node = tree_new_node(tree, name, PRESENCE_MADE);

	node->mode = type;
	node->certain = true;
	TREE_NOTIFY(tree, node_made, node);
	return node;
}

struct node *tree_create(struct tree *tree, struct name *name, uint32_t type)
{
	struct node *node = make_node(tree, name, type);

	set_node(tree, name, node);
	return node;
}

static void drop_link(struct tree *tree, struct node *node)
{
	if (!node_exists(node))
		return;

	bool was_last = node->links == 1;

	if (node->links)
		node->links--;
	TREE_NOTIFY(tree, node_unlinked, node, was_last);
}

void tree_unlink(struct tree *tree, struct name *name, uint32_t type)
{
	drop_link(tree, tree_confirm(name, type));
	set_node(tree, name, tree->absent);
}

void tree_link(struct tree *tree, struct node *node, struct name *name)
{
	node->links++;
	set_node(tree, name, node);
}

bool tree_rename(struct tree *tree, struct name *from, struct name *to, bool exchanges,
		 struct node *moved[2])
{
	struct node *node = tree_confirm(from, 0);
	struct node *other = exchanges ? tree_confirm(to, 0) : name_node(to);

	if (tree_is_below(to, node) || tree_is_below(from, other))
		return false;
	moved[0] = moved[1] = NULL;
	if (node == other)
		return true;
	if (!exchanges)
		drop_link(tree, other);
	set_node(tree, from, exchanges ? other : tree->absent);
	set_node(tree, to, node);
	moved[0] = node;
	moved[1] = exchanges ? other : NULL;
	return true;
}

static bool open_creates(const struct node *node, uint32_t flags, const struct file *result)
{
	if (!(flags & O_CREAT))
		return false;
	if (node->presence != PRESENCE_UNKNOWN)
		return !node_exists(node);
	return flags & O_EXCL || !result || result->flags & FILE_CREATED ||
	       (!(result->flags & FILE_EXISTED) && !result->size);
}

static struct node *open_existing(struct tree *tree, const struct event *event, uint32_t flags,
				  struct name **name)
{
	const struct file *result = event->call.result;

	if (!result)
		return tree_confirm(*name, flags & O_DIRECTORY ? S_IFDIR : 0);
	if (S_ISLNK(result->mode))
		*name = tree_found_link(tree, *name, NULL);

	struct stat_facts facts = file_facts(result);

	return tree_describe(tree, *name, &facts, event->run->index);
}

struct node *tree_open(struct tree *tree, const struct event *event, uint32_t flags,
		       struct name **name, bool *created)
{
	*created = true;
	if ((flags & O_TMPFILE) == O_TMPFILE) {
		tree_confirm(*name, S_IFDIR);
		return make_node(tree, *name, S_IFREG);
	}
	if (open_creates(name_node(*name), flags, event->call.result))
		return tree_create(tree, *name, S_IFREG);
	*created = false;

	struct node *node = open_existing(tree, event, flags, name);

	/* If the tree lacks it, a process that the trace does not show has made it. */
	return node_exists(node) ? node : tree_new_node(tree, *name, PRESENCE_ABSENT);
}

struct node *tree_bind(struct tree *tree, const struct call_event *call)
{
	const size_t skipped = offsetof(struct sockaddr_un, sun_path);
	struct bytes address = arg_named(call, "addr")->in;
	struct path_lookup lookup = {0};

	if (call->error || !address.data || address.size <= skipped || address.data[0] != AF_UNIX ||
	    address.data[skipped] != '/')
		return NULL;

	AUTO_FREE char *path =
		string_of((struct bytes){address.data + skipped, address.size - skipped});
	struct name *name = tree_walk(tree, tree->root->node, path, false, &lookup);

	return name && !node_exists(name_node(name)) ? tree_create(tree, name, S_IFSOCK) : NULL;
}

void tree_learn_entries(struct tree *tree, const struct call_event *call, struct node *dir)
{
	struct dir_entry entry;

	for (size_t position = 0; call_next_dir_entry(call, &position, &entry);) {
		struct name *name = tree_child(tree, dir, entry.name, entry.name_size);

		if (!name)
			continue;
		if (entry.type == DT_LNK) {
			tree_found_link(tree, name, NULL);
			continue;
		}

		struct node *node = tree_confirm(name, DTTOIF(entry.type) & S_IFMT);

		node->certain |= entry.type != DT_UNKNOWN;
		tree->has_fifo |= S_ISFIFO(node->mode);
	}
}

struct name *tree_learn_link(struct tree *tree, const struct call_event *call, struct name *name)
{
	AUTO_FREE char *target = string_of(arg_named(call, "buf")->out);
	bool whole = target && (int64_t)strlen(target) == call->ret &&
		     (uint64_t)call->ret < arg_named(call, "bufsiz")->value;

	return tree_found_link(tree, name, whole ? target : NULL);
}

struct name *tree_learn_file(struct tree *tree, const struct event *event, struct name *name,
			     bool followed)
{
	const struct call_event *call = &event->call;
	struct stat_facts facts;

	if (!call_stat_facts(call, &facts))
		tree_confirm(name, call->row->action == DOES_CHDIR ? S_IFDIR : 0);
	else if (S_ISLNK(facts.mode))
		return tree_found_link(tree, name, NULL);
	else
		tree_describe(tree, name, &facts, event->run->index)->certain |= !followed;
	return name;
}
