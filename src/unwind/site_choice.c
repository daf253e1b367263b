#include "unwind/site_choice.h"

#include "base/match.h"
#include "unwind/runtime.h"

/* The best first. */
enum rank { RANK_OWN, RANK_PACKAGE, RANK_NATIVE_PACKAGE, RANK_STANDARD, RANK_NONE };

static enum rank rank_of(const struct frame *frame)
{
	if (frame->flags & FRAME_RUNTIME)
		return frame->lang ? RANK_STANDARD : RANK_NONE;
	if (frame->flags & FRAME_LIBRARY)
		return frame->lang ? RANK_PACKAGE : RANK_NATIVE_PACKAGE;
	return RANK_OWN;
}

/* Whether it is in a directory of shared libraries: the system's, or an environment's. */
static bool is_installed(const struct text *module)
{
	return module && (has_prefix(module->data, "/usr/") || has_prefix(module->data, "/lib") ||
			  strstr(module->data, "/lib/lib"));
}

/*
 * Native code that a script calls, such as libsqlite3, is the user's only if it was built
 * with line numbers and is not installed.
 */
static void mark_called_libraries(struct stack *stack)
{
	bool has_caller = false;

	for (size_t i = stack->depth; i--;) {
		struct frame *frame = &stack->frames[i];

		if (frame->lang)
			has_caller = true;
		else if (has_caller && !(frame->flags & FRAME_RUNTIME) &&
			 (!frame->file || is_installed(frame->module)))
			frame->flags |= FRAME_LIBRARY;
	}
}

void site_choose(struct stack *stack)
{
	enum rank best = RANK_NONE;

	mark_called_libraries(stack);
	for (size_t i = 0; i < stack->depth; i++) {
		if (rank_of(&stack->frames[i]) < best) {
			best = rank_of(&stack->frames[i]);
			stack->site = (int32_t)i;
		}
	}
	if (stack->site <= 0)
		return;

	const struct frame *called = &stack->frames[stack->site - 1];
	struct text *via = rank_of(called) != RANK_NONE ? runtime_entry_name(called) : NULL;

	if (via)
		text_replace(&stack->via, via);
}
