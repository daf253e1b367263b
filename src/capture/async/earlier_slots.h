/* The files that were registered with a ring before tracing began. Only fdinfo tells of them. */
#pragma once

#include "capture/async/ring.h"

void earlier_slots_read(struct ring *ring, const struct task *task, const char *fdinfo);
