#include "event/stack.h"

#include "base/hash.h"

struct late_name {
	struct frame frame;
	UT_hash_handle hh;
};

const char *language_name(enum language lang)
{
	static const char *const names[LANGUAGE_COUNT] = {
		[LANGUAGE_PYTHON] = "python",
		[LANGUAGE_JAVA] = "java",
		[LANGUAGE_JAVASCRIPT] = "javascript",
	};

	return names[lang];
}

struct stack *stack_new_unnamed(void)
{
	static uint64_t last_serial;
	struct stack *stack = NEW(struct stack);

	stack->references = 1;
	stack->serial = ++last_serial;
	stack->site = -1;
	stack->unnamed = true;
	return stack;
}

void stack_make_frames(struct stack *stack, size_t depth)
{
	stack->frames = xcalloc(MAX(depth, (size_t)1), sizeof(struct frame));
	stack->depth = (uint32_t)depth;
	stack->unnamed = false;
}

struct stack *stack_new(size_t depth)
{
	struct stack *stack = stack_new_unnamed();

	stack_make_frames(stack, depth);
	return stack;
}

void stack_unref(struct stack *stack)
{
	if (!stack || !reference_drop(&stack->references))
		return;
	for (size_t i = 0; i < stack->depth; i++)
		frame_deinit(&stack->frames[i]);
	text_unref(stack->via);
	free(stack->frames);
	free(stack);
}

void frame_copy(struct frame *to, const struct frame *from)
{
	*to = *from;
	text_ref(to->func);
	text_ref(to->file);
	text_ref(to->module);
}

void frame_deinit(struct frame *frame)
{
	text_release(&frame->func);
	text_release(&frame->file);
	text_release(&frame->module);
}

static struct late_name *find_name(const struct late_names *names, uint64_t id)
{
	struct late_name *name;

	HASH_FIND(hh, names->table, &id, sizeof(id), name);
	return name;
}

void late_names_add(struct late_names *names, const struct frame *frame)
{
	struct late_name *name = find_name(names, frame->late_id);

	if (name) {
		frame_deinit(&name->frame);
		frame_copy(&name->frame, frame);
		return;
	}
	name = NEW(struct late_name);
	frame_copy(&name->frame, frame);
	HASH_ADD(hh, names->table, frame.late_id, sizeof(frame->late_id), name);
}

const struct frame *late_names_resolve(const struct late_names *names, const struct frame *frame)
{
	const struct late_name *name = frame->late_id ? find_name(names, frame->late_id) : NULL;

	return name ? &name->frame : frame;
}

static void free_name(struct late_name *name)
{
	frame_deinit(&name->frame);
	free(name);
}

void late_names_deinit(struct late_names *names)
{
	HASH_RELEASE(names->table, free_name);
}
