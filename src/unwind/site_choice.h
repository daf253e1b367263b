/* Which frame of a stack answers "which line of my code". */
#pragma once

#include "event/stack.h"

/* Sets `site`, and `via` if the site called into a package or a language's standard library. */
void site_choose(struct stack *stack);
