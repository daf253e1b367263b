/* The queue of asynchronous requests over time. */
#pragma once

#include "analyze/result.h"

/* Counts a request that was submitted at `time`, which is not negative. */
void queue_depth_add(struct queue_depth *queue, int64_t time, uint32_t depth);
