#include "unwind/stacks.h"

#include "unwind/site_choice.h"

/* When the stacks hold more frames than this, all are forgotten. */
enum { MAX_FRAMES = 1 << 19 };

/* Set in the key of a frame that is only an address, which no id has. */
#define BARE_ADDRESS (UINT64_C(1) << 63)

struct interned_stack {
	struct stack *stack;
	UT_hash_handle hh;
	uint64_t key[]; /* whether it is truncated, then an id for each frame */
};

static bool in_libc(const struct raw_frame *frame)
{
	return frame->location && frame->location->in_libc;
}

static struct text *public_name_of(const struct raw_frame *frame)
{
	const struct location *location = frame->location;
	const struct text *func = location->frames[location->frame_count - 1].func;

	return in_libc(frame) && func ? runtime_public_name(func->data) : NULL;
}

/* When main returns, libc calls exit, which flushes. No frame of the program is left by then. */
static struct text *find_exit(const struct stack_walk *walk, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_TEXT struct text *name = public_name_of(&walk->frames[i]);

		if (name && strcmp(name->data, "exit") == 0)
			return TAKE(name);
	}
	return NULL;
}

static struct text *find_via(const struct stack_walk *walk)
{
	const struct raw_frame *frames = walk->frames;
	size_t count = 0;

	while (count < walk->count &&
	       (in_libc(&frames[count]) ||
		(frames[count].module && frames[count].module->role == ROLE_LOADER)))
		count++;
	if (count == 0 || !in_libc(&frames[count - 1]))
		return NULL;

	const struct raw_frame *caller = &frames[count];

	if (count == walk->count ||
	    (caller->location && caller->location->rule.kind == RULE_OUTERMOST))
		return find_exit(walk, count);

	/* The calling instruction knows best: fopen jumps to its helper, and leaves no frame. */
	struct text *called = caller->module ? module_called(caller->module, walk->memory->tid,
							     caller->location, caller[-1].module)
					     : NULL;

	return called ? text_ref(called) : public_name_of(caller - 1);
}

static void append(struct stack *stack, size_t *depth, const struct frame *frame, uint32_t flags)
{
	if (*depth == stack->depth) {
		stack->truncated = true;
		return;
	}
	frame_copy(&stack->frames[*depth], frame);
	stack->frames[*depth].flags |= flags;
	++*depth;
}

static struct stack *compose(const struct stack_walk *walk, const struct jit_site *const *sites)
{
	bool has_script = sites;
	size_t first_script = 0; /* the innermost frame of a language runtime, if there is one */
	size_t depth = 0;

	for (size_t i = 0; i < walk->count; i++) {
		const struct raw_frame *frame = &walk->frames[i];

		if (frame->language && !first_script)
			first_script = i;
		has_script |= frame->language != NULL;
		if (frame->location)
			module_name(frame->module, walk->memory->tid, frame->location);
		depth += frame->location ? frame->location->frame_count : 1;
	}

	struct stack *stack = stack_new(MIN(depth, walk->limit));

	stack->truncated = walk->truncated;
	stack->via = find_via(walk);
	depth = 0;
	for (const struct raw_frame *frame = walk->frames; frame < walk->frames + walk->count;
	     frame++) {
		/* A program that has a runtime linked in has its own frames further out. */
		bool is_engine =
			(has_script && frame->module && frame->module->role == ROLE_ENGINE) ||
			(frame->in_runtime && frame < walk->frames + first_script);

		if (frame->language)
			append(stack, &depth, &frame->language->frame, 0);
		else if (frame->is_jit && sites)
			append(stack, &depth, &(*sites++)->frame, 0);
		else if (!frame->location)
			append(stack, &depth, &(struct frame){.addr = frame->ip}, 0);
		for (size_t i = 0; frame->location && i < frame->location->frame_count; i++)
			append(stack, &depth, &frame->location->frames[i],
			       is_engine ? FRAME_RUNTIME : 0);
	}
	site_choose(stack);
	return stack;
}

struct stack *stacks_intern(struct stack_table *stacks, const struct stack_walk *walk,
			    const struct jit_site *const *sites)
{
	uint64_t key[STACK_MAX_DEPTH + 1];
	size_t size = (walk->count + 1) * sizeof(key[0]);
	struct interned_stack *known;

	key[0] = walk->truncated;
	for (size_t i = 0, site = 0; i < walk->count; i++) {
		const struct raw_frame *frame = &walk->frames[i];

		if (frame->language)
			key[i + 1] = frame->language->id;
		else if (frame->location)
			key[i + 1] = frame->location->id;
		else
			key[i + 1] = frame->is_jit ? sites[site++]->id : frame->ip | BARE_ADDRESS;
	}
	HASH_FIND(hh, stacks->table, key, size, known);
	if (known)
		return stack_ref(known->stack);
	if (stacks->frame_count > MAX_FRAMES)
		stacks_deinit(stacks);
	known = xmalloc(sizeof(*known) + size);
	memcpy(known->key, key, size);
	known->stack = compose(walk, sites);
	stacks->frame_count += known->stack->depth + 2;
	HASH_ADD_KEYPTR(hh, stacks->table, known->key, size, known);
	return stack_ref(known->stack);
}

static void free_known(struct interned_stack *known)
{
	stack_unref(known->stack);
	free(known);
}

void stacks_deinit(struct stack_table *stacks)
{
	HASH_RELEASE(stacks->table, free_known);
	stacks->frame_count = 0;
}
