/*
 * Rings that were set up before tracing began. The kernel does not tell their
 * flags, so the layout is worked out from fdinfo, the mappings and their contents.
 */
#pragma once

#include "capture/async/ring.h"

struct ring *ring_discover(struct async *async, struct task *task, int fd);
/* The fd of the process's only ring, or NONE. Makes each of its rings known. */
int rings_discover(struct async *async, struct task *task);
bool ring_infer_layout(struct ring_view *view, struct task *task);
