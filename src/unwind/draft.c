#include "unwind/draft.h"

#include "unwind/site_choice.h"

struct stack_draft *draft_new(struct stack *stack, const struct stack_walk *walk,
			      const struct jit_site *const *sites)
{
	struct stack_draft *draft =
		xcalloc(1, sizeof(*draft) + walk->count * sizeof(draft->frames[0]));
	bool has_script = sites;
	size_t first_script = 0; /* the innermost frame of a language runtime, if there is one */

	draft->stack = stack_ref(stack);
	draft->limit = walk->limit;
	draft->count = walk->count;
	stack->truncated = walk->truncated;
	for (size_t i = 0; i < walk->count; i++) {
		if (walk->frames[i].language && !first_script)
			first_script = i;
		has_script |= walk->frames[i].language != NULL;
	}
	for (size_t i = 0; i < walk->count; i++) {
		const struct raw_frame *raw = &walk->frames[i];
		struct draft_frame *frame = &draft->frames[i];

		if (raw->language) {
			frame_copy(&frame->frame, &raw->language->frame);
		} else if (raw->is_jit && sites) {
			frame_copy(&frame->frame, &(*sites++)->frame);
		} else if (!raw->location) {
			frame->frame.addr = raw->ip;
		} else {
			frame->module = modules_use(raw->module);
			frame->location = raw->location;
			/* A program that has a runtime linked in has its own frames further out. */
			frame->is_engine = (has_script && raw->module->role == ROLE_ENGINE) ||
					   (raw->in_runtime && i < first_script);
			if (!raw->location->is_named) {
				draft->fds += module_prepare_names(raw->module, walk->memory->tid);
				draft->needs_names = true;
			}
		}
	}
	return draft;
}

void draft_find_names(const struct stack_draft *draft)
{
	for (size_t i = 0; i < draft->count; i++)
		if (draft->frames[i].location)
			module_name(draft->frames[i].module, draft->frames[i].location);
}

static bool in_libc(const struct draft_frame *frame)
{
	return frame->location && frame->location->names.in_libc;
}

static struct text *public_name_of(const struct draft_frame *frame)
{
	if (!in_libc(frame))
		return NULL;

	const struct address_names *names = &frame->location->names;
	const struct text *func = names->frames[names->frame_count - 1].func;

	return func ? runtime_public_name(func->data) : NULL;
}

/* When main returns, libc calls exit, which flushes. No frame of the program is left by then. */
static struct text *find_exit(const struct stack_draft *draft, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_TEXT struct text *name = public_name_of(&draft->frames[i]);

		if (name && strcmp(name->data, "exit") == 0)
			return TAKE(name);
	}
	return NULL;
}

static struct text *find_via(const struct stack_draft *draft)
{
	const struct draft_frame *frames = draft->frames;
	size_t count = 0;

	while (count < draft->count &&
	       (in_libc(&frames[count]) ||
		(frames[count].module && frames[count].module->role == ROLE_LOADER)))
		count++;
	if (count == 0 || !in_libc(&frames[count - 1]))
		return NULL;

	const struct draft_frame *caller = &frames[count];

	if (count == draft->count ||
	    (caller->location && caller->location->rule.kind == RULE_OUTERMOST))
		return find_exit(draft, count);

	/* The calling instruction knows best: fopen jumps to its helper, and leaves no frame. */
	struct text *called =
		caller->module ? module_called(caller->module, caller->location, caller[-1].module)
			       : NULL;

	return called ? text_ref(called) : public_name_of(caller - 1);
}

/* Returns how many frames stand for this one, of which the stack takes those that it has room for.
 */
static size_t put_frames(struct stack *stack, size_t depth, struct draft_frame *frame)
{
	if (!frame->location) {
		stack->frames[depth] = frame->frame;
		frame->frame = (struct frame){0};
		return 1;
	}

	const struct address_names *names = &frame->location->names;

	for (size_t i = 0; i < names->frame_count && depth + i < stack->depth; i++) {
		struct frame *put = &stack->frames[depth + i];

		frame_copy(put, &names->frames[i]);
		put->module = text_ref(frame->module->path);
		put->flags |= frame->is_engine ? FRAME_RUNTIME : 0;
	}
	return names->frame_count;
}

void draft_complete(struct stack_draft *draft)
{
	struct stack *stack = draft->stack;
	size_t depth = 0;

	for (size_t i = 0; i < draft->count; i++) {
		struct location *location = draft->frames[i].location;

		if (location)
			location->is_named = true;
		depth += location ? location->names.frame_count : 1;
	}
	stack_make_frames(stack, MIN(depth, draft->limit));
	stack->truncated |= depth > draft->limit;
	stack->via = find_via(draft);
	for (size_t i = 0, filled = 0; filled < stack->depth; i++)
		filled += put_frames(stack, filled, &draft->frames[i]);
	site_choose(stack);
	draft_free(draft);
}

void draft_free(struct stack_draft *draft)
{
	for (size_t i = 0; i < draft->count; i++) {
		if (draft->frames[i].module)
			modules_release(draft->frames[i].module);
		else
			frame_deinit(&draft->frames[i].frame);
	}
	stack_unref(draft->stack);
	free(draft);
}
