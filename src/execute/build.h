/* Builds what the trace found already there. */
#pragma once

#include "execute/site.h"

/* With `cold`, none of it stays in the page cache. -1 after printing why. */
int build_tree(const struct site *site, struct plan *plan, bool cold);
