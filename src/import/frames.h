/* The stacks of strace -k. */
#pragma once

#include "event/stack.h"
#include "import/span.h"

enum { STACK_CACHE_SIZE = 1024 };

/* Equal stacks share an object, since the sinks keep their work on one by its serial. */
struct stack_cache {
	struct {
		struct text *lines;
		struct stack *stack;
	} slots[STACK_CACHE_SIZE];
};

/* `lines` has a frame on each, without the leading " > ". Returns a reference. */
struct stack *stack_cache_get(struct stack_cache *cache, struct span lines, size_t depth)
	NEVER_NULL;
void stack_cache_deinit(struct stack_cache *cache);
