/* A failed call is made again if the tree explains the failure, or can be built to. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "execute/effects.h"
#include "filetree/links.h"

static bool has_entries(struct node *dir)
{
	for (struct name *name = dir->children; name; name = name->hh.next)
		if (node_exists(name_node(name)))
			return true;
	return false;
}

static bool asks_for_attribute(const struct replay_step *step)
{
	return step->action == ACT_GET_XATTR || step->action == ACT_REMOVE_XATTR;
}

static bool explain_existing(const struct replay_step *step)
{
	bool has_target = step->action == ACT_LINK || step->action == ACT_RENAME;

	if (has_target && !(step->traits & STEP_SOURCE_FD))
		tree_confirm(step->source.name, 0);
	if (!has_target && step->action != ACT_OPEN && step->action != ACT_MKDIR &&
	    step->action != ACT_MKNOD && step->action != ACT_SYMLINK)
		return false;

	struct node *node = tree_confirm(has_target ? step->target.name : step->source.name, 0);

	node->likely_directory |= step->action == ACT_MKDIR;
	return true;
}

static bool explain_not_directory(const struct step_draft *draft)
{
	const struct replay_step *step = &draft->step;
	bool wants_directory = (step->action == ACT_OPEN && step->flags & O_DIRECTORY) ||
			       (step->action == ACT_UNLINK && step->flags & AT_REMOVEDIR);

	if (draft->blocked)
		return true;
	if (!wants_directory || !S_ISDIR(name_dir(step->source.name)->mode))
		return false;

	struct node *node = tree_confirm(step->source.name, 0);

	node->likely_directory = false;
	return !S_ISDIR(node->mode);
}

static bool explain_by_name(struct replay_plan *plan, struct step_draft *draft, int error)
{
	struct replay_step *step = &draft->step;
	struct node *node;

	switch (error) {
	case ENOENT:
		return true;
	case EEXIST:
		return explain_existing(step);
	case ENOTDIR:
		return explain_not_directory(draft);
	case EISDIR:
		if (step->action != ACT_OPEN && step->action != ACT_UNLINK)
			return false;
		return S_ISDIR(tree_confirm(step->source.name, S_IFDIR)->mode);
	case ENOTEMPTY:
		if (step->action != ACT_UNLINK && step->action != ACT_RENAME)
			return false;
		node = tree_confirm(step->action == ACT_RENAME ? step->target.name
							       : step->source.name,
				    S_IFDIR);
		schedule_use(&plan->schedule, &node_state(node)->shape, USE_LOOK);
		return has_entries(node) &&
		       (step->action == ACT_UNLINK || S_ISDIR(source_node(step)->mode));
	case ELOOP:
		if (step->action != ACT_OPEN || !(step->flags & O_NOFOLLOW))
			return false;
		step->source.name = tree_found_link(&plan->tree, step->source.name, NULL);
		return S_ISLNK(source_node(step)->mode);
	case EINVAL:
		if (step->action != ACT_READLINK)
			return false;
		tree_confirm(step->source.name, 0)->certain = true;
		return true;
	case ENODATA:
		return asks_for_attribute(step) &&
		       !S_ISLNK(tree_confirm(step->source.name, 0)->mode);
	default:
		return false;
	}
}

static bool explain_by_fd(const struct replay_step *step, int error)
{
	const struct node *node = source_node(step);

	switch (error) {
	case EBADF:
		return step->action == ACT_READ || step->action == ACT_WRITE;
	case EISDIR:
		return step->action == ACT_READ && S_ISDIR(node->mode);
	case ENXIO:
		return step->action == ACT_SEEK && (uint64_t)step->offset >= node->size;
	case ENODATA:
		return asks_for_attribute(step);
	default:
		return false;
	}
}

enum skip apply_failure(struct replay_plan *plan, struct step_draft *draft)
{
	const struct call_event *call = &draft->event->call;
	struct replay_step *step = &draft->step;
	bool by_fd = step->traits & STEP_SOURCE_FD;
	struct node *node = source_node(step);

	if (step->action == ACT_GET_XATTR || step->action == ACT_SET_XATTR ||
	    step->action == ACT_REMOVE_XATTR)
		step->text = node_attribute(node, call, false)->name;
	if (step->action == ACT_CHMOD && node == plan->tree.root->node)
		return SKIP_UNSAFE;
	if (by_fd ? !explain_by_fd(step, call->error) : !explain_by_name(plan, draft, call->error))
		return SKIP_FAILED;
	if (by_fd)
		schedule_use(&plan->schedule, &step->source.handle->order, USE_LOOK);
	if (by_fd || call->error == ENODATA)
		schedule_use(&plan->schedule, &node_state(node)->shape, USE_LOOK);
	return SKIP_NONE;
}
