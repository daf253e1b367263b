/* Sees a task through ptrace and /proc. */
#pragma once

#include "model/view.h"

/* `view` must be the one inside a struct task. */
void stop_view_init(struct view *view);
