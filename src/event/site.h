/* The site of a stack once its JIT frames have their final names. */
#pragma once

#include "event/stack.h"

/*
 * A frame that had no name at the time of the call counted as the program's. Its
 * late name may show it to be the runtime's, which moves the site outwards.
 */
static inline const struct frame *late_names_site(const struct late_names *names,
						  const struct stack *stack)
{
	if (!stack_site(stack))
		return NULL;
	for (size_t i = (size_t)stack->site; i < stack->depth; i++) {
		const struct frame *frame = late_names_resolve(names, &stack->frames[i]);

		if (frame == &stack->frames[stack->site] ||
		    !(frame->flags & (FRAME_RUNTIME | FRAME_LIBRARY)))
			return frame;
	}
	return NULL;
}
