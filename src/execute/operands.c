#include "execute/operands.h"

#include <fcntl.h>
#include <limits.h>

#include "base/match.h"
#include "base/units.h"
#include "execute/effects.h"
#include "execute/translate.h"
#include "filetree/links.h"

struct opening_key {
	uint64_t run, number;
};

struct opening {
	struct opening_key key;
	struct handle handle;
	struct opening *older; /* with the same number, which only a bad trace reuses */
	UT_hash_handle hh;
};

/* An O_TMPFILE fd, which a program gives a name through /proc/self/fd. */
struct unnamed {
	struct opening_key key;
	struct handle *handle;
	UT_hash_handle hh;
};

static void opening_free(struct opening *opening)
{
	while (opening) {
		struct opening *older = opening->older;

		order_deinit(&opening->handle.order);
		close_fd(&opening->handle.fd);
		free(opening);
		opening = older;
	}
}

void operands_deinit(struct replay_plan *plan)
{
	HASH_RELEASE(plan->openings, opening_free);
	HASH_RELEASE(plan->unnamed, free);
}

static struct opening *find_opening(struct replay_plan *plan, const struct event *event,
				    const struct file *file)
{
	struct opening_key key = {event->run->index, file ? file->opening : 0};
	struct opening *opening = NULL;

	if (key.number)
		HASH_FIND(hh, plan->openings, &key, sizeof(key), opening);
	return opening;
}

static void add_handle(struct replay_plan *plan, struct step_draft *open, const struct file *file,
		       struct node *node)
{
	struct opening *opening = NEW(struct opening);

	opening->key = (struct opening_key){open->event->run->index, file->opening};
	opening->handle = (struct handle){
		.name = open->step.source.name,
		.node = node,
		.appends = open->step.flags & O_APPEND,
		.fd = -1,
	};
	HASH_REPLACE(hh, plan->openings, key, sizeof(opening->key), opening, opening->older);
	open->step.target.handle = &opening->handle;
	open->step.traits |= STEP_TARGET_FD;
	schedule_use(&plan->schedule, &opening->handle.order, USE_CHANGE);
}

static struct opening_key fd_key(const struct event *event, uint32_t fd)
{
	return (struct opening_key){event->run->index, (uint64_t)event->pid << 32 | fd};
}

void bind_opening(struct replay_plan *plan, struct step_draft *draft, struct node *node)
{
	const struct call_event *call = &draft->event->call;

	if (!call->result || !call->result->opening)
		return;
	add_handle(plan, draft, call->result, node);
	if ((draft->step.flags & O_TMPFILE) == O_TMPFILE) {
		struct unnamed *unnamed = NEW(struct unnamed), *old;

		unnamed->key = fd_key(draft->event, call->ret);
		unnamed->handle = draft->step.target.handle;
		HASH_REPLACE(hh, plan->unnamed, key, sizeof(unnamed->key), unnamed, old);
		free(old);
	}
}

static struct handle *unnamed_handle(struct replay_plan *plan, const struct event *event,
				     const char *path)
{
	static const char prefix[] = "/proc/self/fd/";
	struct unnamed *unnamed = NULL;
	uint64_t fd;

	if (has_prefix(path, prefix) && parse_uint(path + strlen(prefix), INT_MAX, &fd)) {
		struct opening_key key = fd_key(event, fd);

		HASH_FIND(hh, plan->unnamed, &key, sizeof(key), unnamed);
	}
	return unnamed ? unnamed->handle : NULL;
}

/* Plans an open for a description whose own is not in the trace. */
static enum skip imply_open(struct replay_plan *plan, const struct step_draft *cause,
			    const struct file *file)
{
	struct step_draft open = plan_implied(cause, ACT_OPEN);
	struct stat_facts facts = file_facts(file);
	struct tree *tree = &plan->tree;
	struct path_lookup lookup = {0};
	struct name *name = NULL;

	if (S_ISLNK(facts.mode))
		return SKIP_UNKNOWN;
	if (!(file->flags & FILE_DELETED)) {
		name = tree_walk(tree, tree->root->node, file->path->data, true, &lookup);
		if (!name)
			return skip_for_zone(lookup.zone);
	}
	if (!name || name_node(name)->presence == PRESENCE_ABSENT)
		name = tree_hidden_name(tree);

	struct node *node = tree_describe(tree, name, &facts, cause->event->run->index);

	open.step.source.name = name;
	open.step.flags =
		safe_open_flags(file->open_flags) & ~(O_CREAT | O_EXCL | O_TRUNC | O_TMPFILE);
	note_opened(node, open.step.flags);
	add_handle(plan, &open, file, node);
	plan_commit(plan, &open);
	return SKIP_NONE;
}

static enum skip find_handle(struct replay_plan *plan, struct step_draft *draft,
			     const struct file *file, union step_operand *operand)
{
	struct opening *opening = find_opening(plan, draft->event, file);

	if (!opening) {
		enum skip skip = skip_for_file(file);

		if (!skip && !file->opening)
			skip = SKIP_UNKNOWN;
		if (!skip && draft->step.action == ACT_CLOSE)
			skip = SKIP_NO_IO;
		if (skip || (skip = imply_open(plan, draft, file)))
			return skip;
		opening = find_opening(plan, draft->event, file);
	}
	operand->handle = &opening->handle;
	return SKIP_NONE;
}

static enum skip find_name(struct replay_plan *plan, struct step_draft *draft, int index,
			   union step_operand *operand)
{
	const struct call_event *call = &draft->event->call;
	struct opening *base = find_opening(plan, draft->event, directory_before(call, index));
	bool follow = operand == &draft->step.source && draft->follow;
	struct path_lookup lookup = {0};

	operand->name = tree_find_argument(&plan->tree, call, index,
					   base ? base->handle.node : NULL, follow, &lookup);
	if (draft->step.action == ACT_OPEN)
		operand->name = tree_check_open(&plan->tree, call, draft->step.flags, operand->name,
						follow);
	draft->blocked |= lookup.blocked;
	if (!operand->name)
		return skip_for_zone(lookup.zone) ?: SKIP_DEVICES;
	if (!node_state(name_node(operand->name))->omitted)
		return SKIP_NONE;
	return S_ISSOCK(name_node(operand->name)->mode) ? SKIP_SOCKETS : SKIP_DEVICES;
}

static bool takes_fd(enum action action)
{
	return action != ACT_OPEN && action != ACT_MKDIR && action != ACT_MKNOD &&
	       action != ACT_SYMLINK && action != ACT_RENAME && action != ACT_UNLINK &&
	       action != ACT_READLINK;
}

static enum skip find_source_by_path(struct replay_plan *plan, struct step_draft *draft, int index)
{
	const struct call_event *call = &draft->event->call;
	struct replay_step *step = &draft->step;

	if (is_empty_path(&call->args[index])) {
		const struct file *file = directory_before(call, index);

		if (call->error)
			return SKIP_FAILED;
		if (!takes_fd(step->action))
			return SKIP_UNKNOWN;
		step->traits |= STEP_SOURCE_FD;
		return find_handle(plan, draft, file, &step->source);
	}
	if (step->action == ACT_LINK && draft->follow) {
		AUTO_FREE char *path = string_of(call->args[index].in);

		step->source.handle = path ? unnamed_handle(plan, draft->event, path) : NULL;
		if (step->source.handle) {
			step->traits |= STEP_SOURCE_FD;
			return SKIP_NONE;
		}
	}
	return find_name(plan, draft, index, &step->source);
}

static enum skip find_handles(struct replay_plan *plan, struct step_draft *draft)
{
	const struct call_event *call = &draft->event->call;
	const struct file *source = call->source.file, *target = call->target.file;
	struct replay_step *step = &draft->step;

	/* In older traces a clone is no copy, and has its target for a source. */
	if (step->action == ACT_CLONE && call->op != OP_COPY) {
		target = source;
		source = arg_named(call, "arg")->file;
	} else if (step->action == ACT_WRITE && call->row->op == OP_COPY) {
		source = target;
	}
	step->traits |= STEP_SOURCE_FD;

	enum skip skip = find_handle(plan, draft, source, &step->source);

	if (skip || (step->action != ACT_COPY && step->action != ACT_CLONE))
		return skip;
	step->traits |= STEP_TARGET_FD;
	return find_handle(plan, draft, target, &step->target);
}

enum skip find_operands(struct replay_plan *plan, struct step_draft *draft)
{
	const struct call *row = draft->event->call.row;
	struct replay_step *step = &draft->step;
	int source = role_index(row, ROLE_SOURCE);

	if (step->action == ACT_SYNCFS) {
		step->source.name = plan->tree.root;
		return SKIP_NONE;
	}
	if (source < 0)
		return SKIP_UNKNOWN;
	if (row->args[source].kind != ARG_PATH)
		return find_handles(plan, draft);

	enum skip skip = find_source_by_path(plan, draft, source);

	if (skip || (step->action != ACT_LINK && step->action != ACT_RENAME))
		return skip;
	return find_name(plan, draft, role_index(row, ROLE_TARGET), &step->target);
}
