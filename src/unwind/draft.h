/* What a walk found, kept until the names of its addresses are known and a stack can be made. */
#pragma once

#include "unwind/jit.h"
#include "unwind/walk.h"

struct draft_frame {
	struct module *module;	   /* kept open; NULL outside any module, */
	struct location *location; /* as is this */
	bool is_engine;		   /* it is a language runtime's own */
	struct frame frame;	   /* without a location, all that is known */
};

struct stack_draft {
	struct stack_draft *next;
	struct stack *stack;
	bool needs_names; /* some of its locations had none when it was made */
	size_t fds;	  /* that stay open until those are found */
	size_t limit, count;
	struct draft_frame frames[];
};

/* `stack` is unnamed. `sites` has an element for each of the walk's JIT frames, or is NULL. */
struct stack_draft *draft_new(struct stack *stack, const struct stack_walk *walk,
			      const struct jit_site *const *sites) NEVER_NULL;
/* The slow part, and the only one that another thread may do. It changes no reference count. */
void draft_find_names(const struct stack_draft *draft);
/* Gives the stack its frames, and frees the draft. */
void draft_complete(struct stack_draft *draft);
/* Leaves the stack unnamed. */
void draft_free(struct stack_draft *draft);
