#include "unwind/stacks.h"

/* When the stacks hold more frames than this, all are forgotten. */
enum { MAX_FRAMES = 1 << 19 };

/* Set in the key of a frame that is only an address, which no id has. */
#define BARE_ADDRESS (UINT64_C(1) << 63)

struct interned_stack {
	struct stack *stack;
	UT_hash_handle hh;
	uint64_t key[]; /* whether it is truncated, then an id for each frame */
};

struct stack *stacks_intern(struct stack_table *stacks, struct namer *namer,
			    const struct stack_walk *walk, const struct jit_site *const *sites)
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
	known->stack = stack_new_unnamed();
	namer_submit(namer, draft_new(known->stack, walk, sites));
	stacks->frame_count += walk->count + 2;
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
