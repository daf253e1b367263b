/* Successful calls that open, make, move or remove names. */
#include <fcntl.h>
#include <stdio.h>

#include "execute/effects.h"
#include "execute/operands.h"

static struct replay_plan *plan_of(struct tree *tree)
{
	return container_of(tree, struct replay_plan, tree);
}

static void name_used(struct tree *tree, struct name *name)
{
	schedule_use(&plan_of(tree)->schedule, name_order(name), USE_LOOK);
}

static void name_changed(struct tree *tree, struct name *name)
{
	struct schedule *schedule = &plan_of(tree)->schedule;

	schedule_use(schedule, name_order(name), USE_CHANGE);
	schedule_use(schedule, &node_state(name_dir(name))->shape, USE_ADD);
}

static void node_made(struct tree *tree, struct node *node)
{
	struct replay_plan *plan = plan_of(tree);

	plan->made++;
	plan->peak_made = MAX(plan->peak_made, plan->made);
	schedule_use(&plan->schedule, &node_state(node)->shape, USE_CHANGE);
}

static void node_unlinked(struct tree *tree, struct node *node, bool was_last_link)
{
	struct replay_plan *plan = plan_of(tree);

	schedule_use(&plan->schedule, &node_state(node)->shape, USE_CHANGE);
	if (!was_last_link)
		return;
	plan->made--;
	plan->growth -= (double)node_state(node)->used;
	node_state(node)->used = 0;
}

const struct tree_observer plan_observer = {
	.name_extra = sizeof(struct order),
	.node_extra = sizeof(struct node_state),
	.name_used = name_used,
	.name_changed = name_changed,
	.node_made = node_made,
	.node_unlinked = node_unlinked,
};

static enum skip apply_open(struct replay_plan *plan, struct step_draft *draft)
{
	struct replay_step *step = &draft->step;
	bool created;
	struct node *node =
		tree_open(&plan->tree, draft->event, step->flags, &step->source.name, &created);

	if (!created) {
		if (step->flags & O_TRUNC)
			resize_node(plan, node, 0, 0);
		schedule_use(&plan->schedule, &node_state(node)->shape,
			     step->flags & O_TRUNC ? USE_CHANGE : USE_LOOK);
	}
	note_opened(node, step->flags);
	bind_opening(plan, draft, node);
	return SKIP_NONE;
}

static enum skip apply_mknod(struct replay_plan *plan, struct step_draft *draft)
{
	uint32_t type = arg_named(&draft->event->call, "mode")->value & S_IFMT ?: S_IFREG;
	struct node *node = tree_create(&plan->tree, draft->step.source.name, type);

	if (type != S_IFREG && type != S_IFIFO) {
		node_state(node)->omitted = true;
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

	struct node *link = tree_create(&plan->tree, draft->step.source.name, S_IFLNK);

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
	tree_link(&plan->tree, node, step->target.name);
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
		tree_create(&plan->tree, step->source.name, S_IFDIR);
		return SKIP_NONE;
	case ACT_MKNOD:
		return apply_mknod(plan, draft);
	case ACT_SYMLINK:
		return apply_symlink(plan, draft);
	case ACT_LINK:
		return apply_link(plan, step);
	case ACT_RENAME:
		return tree_rename(&plan->tree, step->source.name, step->target.name,
				   step->flags & RENAME_EXCHANGE, step->moved)
			       ? SKIP_NONE
			       : SKIP_UNKNOWN;
	case ACT_UNLINK:
		tree_unlink(&plan->tree, step->source.name,
			    step->flags & AT_REMOVEDIR ? S_IFDIR : 0);
		return SKIP_NONE;
	default:
		return apply_to_file(plan, draft);
	}
}
