#pragma once

#include "capture/core/task.h"

/* Sends what the process of `task` has open, and its limit. The task may be running. */
void open_fds_send(struct task *task);
