#include "filetree/lookup.h"

#include <fcntl.h>
#include <limits.h>

#include "filetree/links.h"

char *string_of(struct bytes bytes)
{
	return bytes.data ? xstrndup((const char *)bytes.data, MIN(bytes.size, PATH_MAX - 1U))
			  : NULL;
}

struct stat_facts file_facts(const struct file *file)
{
	uint32_t type = file->kind == KIND_DIR ? S_IFDIR : S_IFREG;

	return (struct stat_facts){
		.device = file->device,
		.inode = file->inode,
		.size = file->size,
		.mode = file->mode & S_IFMT ? file->mode : file->mode | type,
	};
}

const struct file *directory_before(const struct call_event *call, int index)
{
	return index > 0 && call->row->args[index - 1].kind == ARG_DIRFD
		       ? call->args[index - 1].file
		       : NULL;
}

int role_index(const struct call *row, enum arg_role role)
{
	int found = -1;

	for (size_t i = 0; i < row->arg_count; i++)
		if (row->args[i].role == role)
			found = (int)i;
	return found;
}

bool is_empty_path(const struct arg *arg)
{
	return arg->in.data ? !arg->in.size || !arg->in.data[0] : !arg->value;
}

/* The directory in which a relative path starts. */
static struct node *find_base(struct tree *tree, const struct file *file, struct node *open_dir,
			      struct path_lookup *lookup)
{
	if (open_dir && S_ISDIR(node_resolve(open_dir)->mode)) {
		tree_use_ancestors(tree, node_resolve(open_dir));
		return node_resolve(open_dir);
	}
	lookup->zone = file_zone(file);
	if (lookup->zone)
		return NULL;

	struct name *name = tree_walk(tree, tree->root->node, file->path->data, true, lookup);

	if (!name)
		return NULL;
	tree_confirm(name, S_IFDIR);
	return tree_enter(tree, name, lookup);
}

struct name *tree_find_argument(struct tree *tree, const struct call_event *call, int index,
				struct node *open_dir, bool follow, struct path_lookup *lookup)
{
	const struct file *base = directory_before(call, index);
	const struct file *named = call->args[index].file;
	AUTO_FREE char *given = string_of(call->args[index].in);
	struct node *dir = tree->root->node;
	const char *path = given;

	if (given && *given != '/' && base) {
		dir = find_base(tree, base, open_dir, lookup);
	} else if (!given || *given != '/') {
		lookup->zone = file_zone(named);
		if (lookup->zone)
			return NULL;
		path = named->path->data;
	}
	return dir ? tree_walk(tree, dir, path, follow, lookup) : NULL;
}

struct name *tree_check_open(struct tree *tree, const struct call_event *call, uint32_t flags,
			     struct name *given, bool follow)
{
	const struct file *result = call->result;

	if (!result || call->error || result->flags & FILE_DELETED ||
	    (flags & O_TMPFILE) == O_TMPFILE)
		return given;
	return tree_reconcile(tree, given, result->path->data, follow);
}

const struct file *file_named(const struct call_event *call, enum arg_role role)
{
	int index = call->row->classes & CLASS_FILE ? role_index(call->row, role) : -1;

	if (index < 0 || call->row->args[index].kind != ARG_PATH ||
	    is_empty_path(&call->args[index]))
		return NULL;
	return call->args[index].file;
}
