/* Sees a task through ptrace and /proc. */
#pragma once

#include "model/view.h"

/* To be copied into a struct task, which its functions find by their argument. */
extern const struct view stop_view;
