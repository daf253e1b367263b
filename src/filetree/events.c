#include "filetree/events.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/mman.h>

#include "event/failure_facts.h"
#include "filetree/changes.h"
#include "filetree/links.h"
#include "filetree/lookup.h"

/* The name under which a file description was opened. */
struct opened_name {
	struct opened_name_key {
		uint64_t run, opening;
	} key;
	struct name *name;
	struct name *link; /* the symbolic link that the path ended in; or NULL */
	struct node *node;
	UT_hash_handle hh;
};

struct filetree {
	struct tree tree;
	struct opened_name *opened;
};

static void mark(struct name *name, unsigned uses)
{
	if (name)
		*uses_of(name->extra) |= uses;
}

/* A change also goes with the file, to whatever name it gets later. */
static void mark_file(struct name *name, unsigned uses)
{
	mark(name, uses);
	if (name && node_exists(name_node(name)))
		*uses_of(name_node(name)->extra) |= uses;
}

struct filetree *filetree_new(void)
{
	static const struct tree_observer observer = {.name_extra = sizeof(unsigned),
						      .node_extra = sizeof(unsigned)};
	struct filetree *files = NEW(struct filetree);

	tree_init(&files->tree, &observer);
	return files;
}

void filetree_free(struct filetree *files)
{
	HASH_RELEASE(files->opened, free);
	tree_deinit(&files->tree);
	free(files);
}

static struct opened_name *find_opened(struct filetree *files, const struct event *event,
				       const struct file *file)
{
	struct opened_name_key key = {event->run->index, file ? file->opening : 0};
	struct opened_name *opened;

	HASH_FIND(hh, files->opened, &key, sizeof(key), opened);
	return opened;
}

static void remember(struct filetree *files, const struct event *event, const struct file *file,
		     struct name *name, struct node *node)
{
	if (!file || !file->opening)
		return;

	struct opened_name *opened = NEW(struct opened_name), *old;

	*opened = (struct opened_name){
		.key = {event->run->index, file->opening}, .name = name, .node = node};
	HASH_REPLACE(hh, files->opened, key, sizeof(opened->key), opened, old);
	free(old);
}

/* If another fd shares the description, name_of_fd() finds it again by its path. */
static void forget(struct filetree *files, const struct event *event)
{
	struct opened_name *opened = find_opened(files, event, event->call.source.file);

	if (opened)
		HASH_DEL(files->opened, opened);
	free(opened);
}

/* NULL for a file that is outside the tree, or that has never had a name. */
static struct name *name_of_fd(struct filetree *files, const struct event *event,
			       const struct file *file)
{
	struct opened_name *opened = find_opened(files, event, file);
	struct tree *tree = &files->tree;

	if (opened) {
		struct node *node = node_resolve(opened->node);
		bool moved = opened->name && name_node(opened->name) != node &&
			     name_node(node->at) == node;

		return moved ? node->at : opened->name;
	}
	if (file_zone(file) != ZONE_TREE)
		return NULL;

	struct stat_facts facts = file_facts(file);
	struct name *name = tree_walk(tree, tree->root->node, file->path->data, false,
				      &(struct path_lookup){0});

	if (name && !(file->flags & FILE_DELETED))
		remember(files, event, file, name,
			 tree_describe(tree, name, &facts, event->run->index));
	return name;
}

static struct name *name_of_path(struct filetree *files, const struct event *event, int index,
				 bool follow)
{
	struct opened_name *base = find_opened(files, event, directory_before(&event->call, index));

	return tree_find_argument(&files->tree, &event->call, index, base ? base->node : NULL,
				  follow, &(struct path_lookup){0});
}

/* The call's source or target, whether a path or an fd names it; or NULL. */
static struct name *name_of(struct filetree *files, const struct event *event, enum arg_role role)
{
	const struct call_event *call = &event->call;
	int index = role_index(call->row, role);

	if (index < 0)
		return NULL;
	if (call->row->args[index].kind != ARG_PATH)
		return name_of_fd(files, event,
				  role == ROLE_SOURCE ? call->source.file : call->target.file);
	if (!is_empty_path(&call->args[index]))
		return name_of_path(files, event, index, call_follows_link(call, role));
	return call->error ? NULL : name_of_fd(files, event, directory_before(call, index));
}

/* A list of inputs needs the name that the program asks for, as well as the file behind it. */
static struct name *final_link(struct filetree *files, const struct event *event, int index)
{
	struct name *name = name_of_path(files, event, index, false);

	return name && S_ISLNK(name_node(name)->mode) ? name : NULL;
}

static void mark_link_read(struct filetree *files, const struct event *event,
			   const struct file *file)
{
	const struct opened_name *opened = find_opened(files, event, file);

	if (opened && file->kind == KIND_FILE)
		mark(opened->link, PATH_WAS_READ);
}

static void add_open(struct filetree *files, const struct event *event)
{
	const struct call_event *call = &event->call;
	uint32_t flags = open_flags_to_arch(ARCH_NATIVE, call_open_flags(call));
	bool follow = !(flags & O_NOFOLLOW) && (~flags & (O_CREAT | O_EXCL));
	int index = role_index(call->row, ROLE_SOURCE);
	bool created;

	if (index < 0 || (call->result && file_zone(call->result) != ZONE_TREE))
		return;
	/* The kernel ignores them. */
	if (flags & O_PATH)
		flags &= ~(O_CREAT | O_TRUNC);

	struct name *name = tree_check_open(&files->tree, call, flags,
					    name_of_path(files, event, index, follow), follow);

	if (!name)
		return;

	struct node *node = tree_open(&files->tree, event, flags, &name, &created);

	if ((flags & O_TMPFILE) == O_TMPFILE)
		name = NULL;
	mark_file(name, created ? PATH_WAS_CREATED : flags & O_TRUNC ? PATH_WAS_CHANGED : 0);
	remember(files, event, call->result, name, node);

	struct opened_name *opened = find_opened(files, event, call->result);

	if (!opened || !call->result)
		return;
	opened->link = follow ? final_link(files, event, index) : NULL;
	/* A program that sees a size of 0 need not make a read. */
	if (!created && (flags & (O_ACCMODE | O_PATH)) == O_RDONLY && S_ISREG(call->result->mode) &&
	    !call->result->size) {
		mark(name, PATH_WAS_READ);
		mark(opened->link, PATH_WAS_READ);
	}
}

static void add_creation(struct tree *tree, const struct call_event *call, struct name *name)
{
	AUTO_FREE char *target = string_of(arg_named(call, "target")->in);
	uint32_t type = call->row->action == DOES_MKDIR ? S_IFDIR
			: call->row->action == DOES_SYMLINK
				? S_IFLNK
				: arg_named(call, "mode")->value & S_IFMT;

	tree_create(tree, name, type ?: S_IFREG)->target = target ? text_from(target) : NULL;
	mark(name, PATH_WAS_CREATED);
}

/* `from` is NULL for a file without a name, such as one of O_TMPFILE. */
static void add_link(struct tree *tree, struct name *from, struct name *to)
{
	if (!to || to == tree->root)
		return;
	if (!from)
		tree_create(tree, to, S_IFREG);
	else if (!S_ISDIR(tree_confirm(from, 0)->mode))
		tree_link(tree, name_node(from), to);
	mark(to, PATH_WAS_CREATED);
}

static void add_rename(struct tree *tree, const struct call_event *call, struct name *from,
		       struct name *to)
{
	bool exchanges = arg_named(call, "flags")->value & RENAME_EXCHANGE;
	struct node *moved[2];

	if (!to || to == tree->root || !tree_rename(tree, from, to, exchanges, moved) || !moved[0])
		return;
	mark(from, exchanges ? PATH_WAS_CREATED : PATH_WAS_REMOVED);
	mark(to, PATH_WAS_CREATED);
}

static void add_name_change(struct filetree *files, const struct event *event, struct name *name)
{
	const struct call_event *call = &event->call;
	struct tree *tree = &files->tree;

	if (call->row->action == DOES_LINK) {
		add_link(tree, name, name_of(files, event, ROLE_TARGET));
	} else if (!name || name == tree->root) {
		return;
	} else if (call->row->properties & PROPERTY_CREATES) {
		add_creation(tree, call, name);
	} else if (call->row->properties & PROPERTY_RENAMES) {
		add_rename(tree, call, name, name_of(files, event, ROLE_TARGET));
	} else {
		tree_unlink(tree, name, call->row->action == DOES_RMDIR ? S_IFDIR : 0);
		mark(name, PATH_WAS_REMOVED);
	}
}

/* As older traces have it: no copy, and with its target for a source. */
static bool clones(const struct call_event *call)
{
	return call->row->action == DOES_IOCTL && call->op != OP_COPY &&
	       (uint32_t)arg_named(call, "request")->value == FICLONE;
}

/* What a successful call does to its source file. */
static unsigned source_uses(const struct call_event *call)
{
	if (call->row->action == DOES_IOCTL && call->op == OP_COPY)
		return PATH_WAS_READ;
	switch (call->row->action) {
	case DOES_READ:
	case DOES_COPY:
	case DOES_LIST:
	case DOES_EXEC:
		return PATH_WAS_READ;
	case DOES_MAP:
		/* Stores to a mapping make no calls, so one that allows them counts as a change. */
		if (arg_named(call, "flags")->value & MAP_SHARED &&
		    arg_named(call, "prot")->value & PROT_WRITE)
			return PATH_WAS_READ | PATH_WAS_CHANGED;
		return PATH_WAS_READ;
	case DOES_WRITE:
		return call->bytes ? PATH_WAS_CHANGED : 0;
	case DOES_CHMOD:
	case DOES_CHOWN:
	case DOES_SET_TIMES:
	case DOES_SET_XATTR:
	case DOES_REMOVE_XATTR:
		return PATH_WAS_CHANGED;
	default:
		return call->row->properties & PROPERTY_RESIZES || clones(call) ? PATH_WAS_CHANGED
										: 0;
	}
}

static void add_file_use(struct filetree *files, const struct event *event, struct name *name)
{
	const struct call_event *call = &event->call;
	int index = role_index(call->row, ROLE_SOURCE);

	if (call->row->action == DOES_COPY && call->bytes)
		mark_file(name_of(files, event, ROLE_TARGET), PATH_WAS_CHANGED);
	if (call->row->action == DOES_IOCTL && call->op == OP_COPY)
		mark_file(name_of_fd(files, event, call->target.file), PATH_WAS_CHANGED);
	if (clones(call))
		mark(name_of_fd(files, event, arg_named(call, "arg")->file), PATH_WAS_READ);
	if (!name)
		return;
	if (call->row->action == DOES_LIST)
		tree_learn_entries(&files->tree, call, name_node(name));
	else if (call->row->action == DOES_READLINK)
		name = tree_learn_link(&files->tree, call, name);
	else if (call->row->args[index].kind == ARG_PATH && !is_empty_path(&call->args[index]))
		name = tree_learn_file(&files->tree, event, name,
				       call_follows_link(call, ROLE_SOURCE));
	mark_file(name, source_uses(call));
	if (call->row->action == DOES_EXEC && file_named(call, ROLE_SOURCE))
		mark(final_link(files, event, index), PATH_WAS_READ);
	else if (source_uses(call) & PATH_WAS_READ)
		mark_link_read(files, event, call->source.file);
}

static void add_missing(struct filetree *files, const struct event *event)
{
	struct name *name = name_of(files, event, ROLE_SOURCE);

	/* A link or rename also fails so if the target's directory is missing. */
	if (name && (role_index(event->call.row, ROLE_TARGET) < 0 || !node_exists(name_node(name))))
		mark(name, PATH_WAS_MISSING);
}

/* What the kernel has mapped or replaced without any call's saying so. */
static void add_unseen(struct tree *tree, const char *path, unsigned uses)
{
	struct name *name = path && *path == '/' ? tree_walk(tree, tree->root->node, path, uses,
							     &(struct path_lookup){0})
						 : NULL;

	if (name)
		tree_confirm(name, 0);
	mark(name, uses);
}

void filetree_add(struct filetree *files, const struct event *event)
{
	const struct call_event *call = &event->call;
	const struct fact *fact = event_fact(event);

	if (fact && (fact->kind == FACT_WAS_THERE || fact->kind == FACT_LOADER_MAPPED))
		add_unseen(&files->tree, fact->path,
			   fact->kind == FACT_LOADER_MAPPED ? PATH_WAS_READ : 0);
	/* For a script, this is the interpreter. */
	if (event->type == EVENT_EXEC && event->exec.path)
		add_unseen(&files->tree, event->exec.path->data, PATH_WAS_READ);
	if (event->type != EVENT_CALL || !(call->flags & CALL_RETURNED))
		return;
	if (call->error) {
		if (call->error == ENOENT && call->row->classes & CLASS_FILE)
			add_missing(files, event);
	} else if (call->row->action == DOES_OPEN) {
		add_open(files, event);
	} else if (call->row->action == DOES_CLOSE) {
		forget(files, event);
	} else if (call->row->action == DOES_BIND) {
		struct node *socket = tree_bind(&files->tree, call);

		mark(socket ? socket->at : NULL, PATH_WAS_CREATED);
	} else if (call->row->properties &
		   (PROPERTY_CREATES | PROPERTY_REMOVES | PROPERTY_RENAMES)) {
		add_name_change(files, event, name_of(files, event, ROLE_SOURCE));
	} else {
		add_file_use(files, event, name_of(files, event, ROLE_SOURCE));
	}
}

void filetree_net_effect(struct filetree *files, struct net_effect *effect)
{
	net_effect_of(effect, &files->tree);
}

static struct name *latest_name(struct node *dir)
{
	return dir->at;
}

void filetree_visit(struct filetree *files,
		    void (*visit)(void *context, const struct path_history *history), void *context)
{
	struct tree *tree = &files->tree;
	AUTO_BUFFER struct buffer path = {0};
	struct name *name;

	LL_FOREACH (tree->names, name)
		mark(name_resolve(name), *uses_of(name->extra));
	LL_FOREACH (tree->names, name) {
		struct path_history history = {.uses = *uses_of(name->extra),
					       .exists = node_exists(name_node(name))};

		if (name->alias || !history.uses)
			continue;
		if (!tree->hidden || !tree_is_below(name, tree->hidden)) {
			path.size = 0;
			name_put_path(&path, name, latest_name);
			history.path = buffer_string(&path);
		}
		visit(context, &history);
	}
}
