/* Successful calls that open, make, move or remove names. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "execute/plan.h"

static void put(struct replay_plan *plan, struct name *name, struct node *node)
{
	struct node *dir = name_dir(name);

	tree_confirm_directory(dir);
	schedule_use(&plan->schedule, &name->order, USE_CHANGE);
	schedule_use(&plan->schedule, &dir->shape, USE_ADD);
	name->node = node;
	if (node_exists(node)) {
		name->replaced = true;
		node->at = name;
	}
}

static struct node *new_node(struct replay_plan *plan, struct name *name, uint32_t type)
{
	struct node *node = tree_new_node(&plan->tree, name, PRESENCE_MADE);

	node->mode = type;
	node->certain = true;
	plan->made++;
	plan->peak_made = MAX(plan->peak_made, plan->made);
	schedule_use(&plan->schedule, &node->shape, USE_CHANGE);
	return node;
}

static struct node *create(struct replay_plan *plan, struct name *name, uint32_t type)
{
	struct node *node = new_node(plan, name, type);

	put(plan, name, node);
	return node;
}

/* One of the node's names goes. */
static void drop(struct replay_plan *plan, struct node *node)
{
	if (!node_exists(node))
		return;
	schedule_use(&plan->schedule, &node->shape, USE_CHANGE);
	if (!node->links || --node->links)
		return;
	plan->made--;
	plan->growth -= (double)node->used;
	node->used = 0;
}

static bool open_creates(const struct replay_step *step, const struct file *result)
{
	const struct node *node = name_node(step->source.name);

	if (!(step->flags & O_CREAT))
		return false;
	if (node->presence != PRESENCE_UNKNOWN)
		return !node_exists(node);
	return step->flags & O_EXCL || !result || result->flags & FILE_CREATED ||
	       (!(result->flags & FILE_EXISTED) && !result->size);
}

static struct node *open_existing(struct replay_plan *plan, const struct step_draft *draft)
{
	const struct file *result = draft->event->call.result;
	struct name *name = draft->step.source.name;

	if (!result)
		return tree_confirm(name, draft->step.flags & O_DIRECTORY ? S_IFDIR : 0);

	struct stat_facts facts = file_facts(result);

	return tree_describe(&plan->tree, name, &facts, draft->event->run->index);
}

static enum skip apply_open(struct replay_plan *plan, struct step_draft *draft)
{
	struct replay_step *step = &draft->step;
	struct node *node;

	if ((step->flags & O_TMPFILE) == O_TMPFILE) {
		tree_confirm(step->source.name, S_IFDIR);
		node = new_node(plan, step->source.name, S_IFREG);
	} else if (open_creates(step, draft->event->call.result)) {
		node = create(plan, step->source.name, S_IFREG);
	} else {
		const struct file *result = draft->event->call.result;

		if (result && S_ISLNK(result->mode))
			step->source.name = tree_found_link(&plan->tree, step->source.name, NULL);
		node = open_existing(plan, draft);
		/* It was made by someone whom the trace does not show: the open will diverge. */
		if (!node_exists(node))
			node = tree_new_node(&plan->tree, step->source.name, PRESENCE_ABSENT);
		if (step->flags & O_TRUNC)
			resize_node(plan, node, 0, 0);
		schedule_use(&plan->schedule, &node->shape,
			     step->flags & O_TRUNC ? USE_CHANGE : USE_LOOK);
	}
	note_opened(node, step->flags);
	bind_opening(plan, draft, node);
	return SKIP_NONE;
}

static enum skip apply_mknod(struct replay_plan *plan, struct step_draft *draft)
{
	uint32_t type = arg_named(&draft->event->call, "mode")->value & S_IFMT ?: S_IFREG;
	struct node *node = create(plan, draft->step.source.name, type);

	if (type != S_IFREG && type != S_IFIFO) {
		node->unreal = true;
		return type == S_IFSOCK ? SKIP_SOCKETS : SKIP_UNSAFE;
	}
	plan->tree.has_fifo |= type == S_IFIFO;
	draft->step.mode |= type;
	return SKIP_NONE;
}

static enum skip apply_symlink(struct replay_plan *plan, struct step_draft *draft)
{
	AUTO_FREE char *target = string_of(arg_named(&draft->event->call, "target")->in);

	if (!target)
		return SKIP_UNKNOWN;

	struct node *link = create(plan, draft->step.source.name, S_IFLNK);

	draft->step.text = link->target = text_from(target);
	return SKIP_NONE;
}

static enum skip apply_link(struct replay_plan *plan, struct replay_step *step)
{
	if (step->traits & STEP_SOURCE_FD)
		schedule_use(&plan->schedule, &step->source.handle->order, USE_LOOK);
	else
		tree_confirm(step->source.name, 0);

	struct node *node = source_node(step);

	if (S_ISDIR(node->mode) || (step->traits & STEP_SOURCE_FD && !S_ISREG(node->mode)))
		return SKIP_UNKNOWN;
	node->links++;
	put(plan, step->target.name, node);
	return SKIP_NONE;
}

static enum skip apply_rename(struct replay_plan *plan, struct replay_step *step)
{
	struct name *from = step->source.name, *to = step->target.name;
	bool exchanges = step->flags & RENAME_EXCHANGE;
	struct node *moved = tree_confirm(from, 0);
	struct node *other = exchanges ? tree_confirm(to, 0) : name_node(to);

	if (tree_is_below(to, moved) || tree_is_below(from, other))
		return SKIP_UNKNOWN;
	if (moved == other)
		return SKIP_NONE;
	if (!exchanges)
		drop(plan, other);
	put(plan, from, exchanges ? other : plan->tree.absent);
	put(plan, to, moved);
	step->moved[0] = moved;
	step->moved[1] = exchanges ? other : NULL;
	return SKIP_NONE;
}

static enum skip apply_unlink(struct replay_plan *plan, const struct replay_step *step)
{
	drop(plan, tree_confirm(step->source.name, step->flags & AT_REMOVEDIR ? S_IFDIR : 0));
	put(plan, step->source.name, plan->tree.absent);
	return SKIP_NONE;
}

static bool changes_root(const struct replay_plan *plan, const struct replay_step *step)
{
	switch (step->action) {
	case ACT_LINK:
		return step->target.name == plan->tree.root;
	case ACT_RENAME:
		return step->source.name == plan->tree.root || step->target.name == plan->tree.root;
	case ACT_MKDIR:
	case ACT_MKNOD:
	case ACT_SYMLINK:
	case ACT_UNLINK:
	case ACT_CHMOD:
		return source_node(step) == plan->tree.root->node;
	default:
		return false;
	}
}

enum skip apply_to_names(struct replay_plan *plan, struct step_draft *draft)
{
	struct replay_step *step = &draft->step;

	if (changes_root(plan, step))
		return SKIP_UNSAFE;
	switch (step->action) {
	case ACT_OPEN:
		return apply_open(plan, draft);
	case ACT_MKDIR:
		create(plan, step->source.name, S_IFDIR);
		return SKIP_NONE;
	case ACT_MKNOD:
		return apply_mknod(plan, draft);
	case ACT_SYMLINK:
		return apply_symlink(plan, draft);
	case ACT_LINK:
		return apply_link(plan, step);
	case ACT_RENAME:
		return apply_rename(plan, step);
	case ACT_UNLINK:
		return apply_unlink(plan, step);
	default:
		return apply_to_file(plan, draft);
	}
}

/* Without this, a later call on the socket's name would have it built from the start. */
void note_socket(struct replay_plan *plan, const struct call_event *call)
{
	const size_t skipped = offsetof(struct sockaddr_un, sun_path);
	struct bytes address = arg_named(call, "addr")->in;
	struct path_lookup walk = {0};

	if (call->error || !address.data || address.size <= skipped || address.data[0] != AF_UNIX ||
	    address.data[skipped] != '/')
		return;

	AUTO_FREE char *path =
		string_of((struct bytes){address.data + skipped, address.size - skipped});
	struct name *name = tree_walk(&plan->tree, plan->tree.root->node, path, false, &walk);

	if (name && !node_exists(name_node(name)))
		create(plan, name, S_IFSOCK)->unreal = true;
}
