/* Builds what the trace found already there. */
#pragma once

#include "execute/work_dir.h"

/* With `cold`, none of it stays in the page cache. -1 after printing why. */
int build_tree(const struct work_dir *work_dir, struct replay_plan *plan, bool cold);
