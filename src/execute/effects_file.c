/* Successful calls on a file's contents and attributes. */
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "execute/effects.h"

static int64_t end_of(int64_t offset, int64_t size)
{
	return offset > INT64_MAX - size ? INT64_MAX : offset + size;
}

void note_opened(struct node *node, uint32_t flags)
{
	if (flags & O_PATH)
		return;
	node->flushed |= (flags & (O_DIRECT | O_DSYNC)) != 0;
	if (!node->opened && !node->changed) {
		node->opened = true;
		node_state(node)->used = node->found_size;
	}
}

void resize_node(struct replay_plan *plan, struct node *node, uint64_t size, uint64_t written)
{
	uint64_t used = MIN(node_state(node)->used + written, size);

	plan->growth += (double)used - (double)node_state(node)->used;
	plan->peak_growth = MAX(plan->peak_growth, plan->growth);
	node->size = size;
	node_state(node)->used = used;
	node->changed = true;
}

struct attribute *node_attribute(struct node *node, const struct call_event *call, bool found)
{
	AUTO_FREE char *name = string_of(arg_named(call, "name")->in);
	struct attribute *attribute;

	LL_FOREACH (node->attributes, attribute)
		if (strcmp(attribute->name->data, name) == 0)
			return attribute;
	attribute = NEW(struct attribute);
	attribute->name = text_from(name);
	attribute->found = found;
	attribute->size = MIN(MAX(call->ret, 0), XATTR_SIZE_MAX);
	LL_PREPEND(node->attributes, attribute);
	return attribute;
}

/* Calls that the trace lacks may have moved the file's offset. */
static void reposition(struct replay_plan *plan, const struct step_draft *draft,
		       struct handle *handle, int64_t position)
{
	if (position < 0 || position == handle->position)
		return;

	struct step_draft seek = plan_implied(draft, ACT_SEEK);

	seek.step.traits |= STEP_SOURCE_FD;
	seek.step.source.handle = handle;
	seek.step.offset = handle->position = position;
	seek.step.flags = SEEK_SET;
	schedule_use(&plan->schedule, &handle->order, USE_CHANGE);
	plan_commit(plan, &seek);
}

/* Returns where the transfer ends. `offset` is NONE for the file's own. */
static int64_t advance(struct replay_plan *plan, struct handle *handle, int64_t offset,
		       int64_t bytes)
{
	schedule_use(&plan->schedule, &handle->order, offset < 0 ? USE_CHANGE : USE_LOOK);
	if (offset >= 0)
		return end_of(offset, bytes);
	return handle->position = end_of(handle->position, bytes);
}

static void read_from(struct replay_plan *plan, struct handle *handle, int64_t offset,
		      int64_t bytes)
{
	struct node *node = node_resolve(handle->node);
	uint64_t end = advance(plan, handle, offset, bytes);

	/* It grew, by a writer that the trace does not show. */
	if (bytes && end > node->size && node->presence == PRESENCE_FOUND && !node->changed)
		node_state(node)->used = node->size = node->found_size = end;
	schedule_use(&plan->schedule, &node_state(node)->shape, USE_LOOK);
	schedule_use_loosely(&plan->schedule, &node_state(node)->data, USE_LOOK);
}

static void write_to(struct replay_plan *plan, struct handle *handle, int64_t offset,
		     const struct replay_step *step)
{
	struct node *node = node_resolve(handle->node);
	bool appends = handle->appends || step->flags & RWF_APPEND;
	int64_t end = advance(plan, handle, offset, step->expected);

	if (appends) {
		end = end_of((int64_t)node->size, step->expected);
		if (offset < 0)
			handle->position = end;
	}
	if (!step->expected)
		return;
	/* While a file grows, any write counts as growth, so that they may overlap. */
	bool grows = (uint64_t)end > node->size || node_state(node)->shape.use == USE_ADD;

	schedule_use(&plan->schedule, &node_state(node)->shape,
		     appends ? USE_CHANGE
		     : grows ? USE_ADD
			     : USE_LOOK);
	schedule_use_loosely(&plan->schedule, &node_state(node)->data, USE_CHANGE);
	resize_node(plan, node, MAX(node->size, (uint64_t)end), step->expected);
}

static void apply_transfer(struct replay_plan *plan, const struct step_draft *draft)
{
	const struct replay_step *step = &draft->step;
	struct handle *source = step->source.handle, *target = step->target.handle;

	if (step->offset < 0 && !(step->action == ACT_WRITE && source->appends))
		reposition(plan, draft, source, draft->source_position);
	if (step->action == ACT_COPY && step->target_offset < 0)
		reposition(plan, draft, target, draft->target_position);
	if (step->action == ACT_WRITE)
		write_to(plan, source, step->offset, step);
	else
		read_from(plan, source, step->offset, step->expected);
	if (step->action == ACT_COPY)
		write_to(plan, target, step->target_offset, step);
}

static enum skip apply_seek(struct replay_plan *plan, struct step_draft *draft, struct node *node)
{
	struct replay_step *step = &draft->step;
	struct handle *handle = step->source.handle;
	int64_t landed = MAX(draft->source_position, 0);
	int64_t base = step->flags == SEEK_CUR	 ? handle->position
		       : step->flags == SEEK_END ? (int64_t)node->size
						 : 0;

	/* A place in a directory means nothing on another file system. */
	if (S_ISDIR(node->mode) && (step->offset || step->flags != SEEK_SET))
		return SKIP_UNKNOWN;
	if (step->flags == SEEK_END)
		schedule_use(&plan->schedule, &node_state(node)->shape, USE_LOOK);
	if (step->offset != landed - base) {
		step->offset = landed;
		step->flags = SEEK_SET;
	}
	handle->position = landed;
	return SKIP_NONE;
}

static void apply_allocate(struct replay_plan *plan, const struct replay_step *step,
			   struct node *node)
{
	uint64_t size = node->size;

	if (step->flags & FALLOC_FL_COLLAPSE_RANGE)
		size -= MIN(size, (uint64_t)step->size);
	else if (step->flags & FALLOC_FL_INSERT_RANGE)
		size = end_of((int64_t)size, step->size);
	else if (!(step->flags & FALLOC_FL_PUNCH_HOLE))
		resize_node(plan, node, MAX(size, (uint64_t)end_of(step->offset, step->size)),
			    step->size);
	node->changed = true;
	if (step->flags & (FALLOC_FL_KEEP_SIZE | FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE))
		node->size = size;
}

static void apply_clone(struct replay_plan *plan, const struct replay_step *step,
			const struct node *source)
{
	struct node *target = node_resolve(step->target.handle->node);

	schedule_use(&plan->schedule, &step->target.handle->order, USE_LOOK);
	schedule_use(&plan->schedule, &node_state(target)->shape, USE_CHANGE);
	resize_node(plan, target, MAX(target->size, source->size), 0);
}

static enum skip apply_xattr(struct step_draft *draft, struct node *node)
{
	struct replay_step *step = &draft->step;

	/* They are reached by opening the file. */
	if (node->mode & S_IFMT && !S_ISREG(node->mode) && !S_ISDIR(node->mode))
		return SKIP_UNSAFE;
	if (step->action != ACT_LIST_XATTRS) {
		bool found = step->action != ACT_SET_XATTR || step->flags & XATTR_REPLACE;

		step->text = node_attribute(node, &draft->event->call, found)->name;
	}
	return SKIP_NONE;
}

static void declare_uses(struct replay_plan *plan, const struct replay_step *step,
			 struct node *node)
{
	enum use_kind handle = USE_LOOK, shape = USE_LOOK;

	switch (step->action) {
	case ACT_CLOSE:
	case ACT_SEEK:
	case ACT_SET_FLAGS:
		schedule_use(&plan->schedule, &step->source.handle->order, USE_CHANGE);
		return;
	case ACT_FSYNC:
	case ACT_FDATASYNC:
	case ACT_SYNC_RANGE:
		node->flushed = true;
		schedule_use_loosely(&plan->schedule, &node_state(node)->data, USE_LOOK);
		schedule_use(&plan->schedule, &step->source.handle->order, USE_LOOK);
		if (S_ISDIR(node->mode))
			schedule_use(&plan->schedule, &node_state(node)->shape, USE_LOOK);
		return;
	case ACT_LIST:
		handle = USE_CHANGE;
		break;
	case ACT_TRUNCATE:
	case ACT_ALLOCATE:
	case ACT_FLOCK:
	case ACT_LOCK:
	case ACT_CHMOD:
	case ACT_CHOWN:
	case ACT_TOUCH:
	case ACT_SET_XATTR:
	case ACT_REMOVE_XATTR:
		shape = USE_CHANGE;
		break;
	default:
		break;
	}
	if (step->traits & STEP_SOURCE_FD)
		schedule_use(&plan->schedule, &step->source.handle->order, handle);
	schedule_use(&plan->schedule, &node_state(node)->shape, shape);
}

static enum skip apply_effect(struct replay_plan *plan, struct step_draft *draft, struct node *node)
{
	struct replay_step *step = &draft->step;

	switch (step->action) {
	case ACT_SEEK:
		return apply_seek(plan, draft, node);
	case ACT_GET_XATTR:
	case ACT_SET_XATTR:
	case ACT_REMOVE_XATTR:
	case ACT_LIST_XATTRS:
		return apply_xattr(draft, node);
	case ACT_TRUNCATE:
		resize_node(plan, node, step->size, 0);
		break;
	case ACT_ALLOCATE:
		apply_allocate(plan, step, node);
		break;
	case ACT_CLONE:
		apply_clone(plan, step, node);
		break;
	case ACT_LIST:
		tree_learn_entries(&plan->tree, &draft->event->call, node);
		break;
	case ACT_SET_FLAGS:
		step->source.handle->appends = step->flags & O_APPEND;
		node->flushed |= (step->flags & O_DIRECT) != 0;
		break;
	case ACT_ACCESS:
		if (step->mode & X_OK && node->presence == PRESENCE_FOUND)
			node->mode |= S_IXUSR;
		break;
	case ACT_CHMOD:
		if (S_ISDIR(node->mode) || !(node->mode & S_IFMT))
			step->mode |= S_IXUSR;
		break;
	default:
		break;
	}
	return SKIP_NONE;
}

enum skip apply_to_file(struct replay_plan *plan, struct step_draft *draft)
{
	if (step_is_transfer(&draft->step)) {
		apply_transfer(plan, draft);
		return SKIP_NONE;
	}
	if (!(draft->step.traits & STEP_SOURCE_FD)) {
		struct name **name = &draft->step.source.name;

		if (draft->step.action == ACT_READLINK)
			*name = tree_learn_link(&plan->tree, &draft->event->call, *name);
		else
			*name = tree_learn_file(&plan->tree, draft->event, *name, draft->follow);
	}

	struct node *node = source_node(&draft->step);

	declare_uses(plan, &draft->step, node);
	return apply_effect(plan, draft, node);
}
