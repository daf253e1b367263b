/* The tasks that are alive at a point of the trace, as far as its events tell. */
#pragma once

#include "base/hash.h"
#include "event/event.h"

struct seen_task {
	uint64_t key;
	struct text *comm; /* as of its last call, or its parent's; or NULL */
	int exit_number;   /* of its exit or exit_group call, once that was seen; else NONE */
	UT_hash_handle hh;
};

/* Zero-initialise. */
struct seen_tasks {
	struct seen_task *table;
};

static inline uint64_t task_key(const struct run *run, pid_t tid)
{
	return (uint64_t)run->index << 32 | (uint32_t)tid;
}

/* NULL if there is none. */
struct seen_task *seen_task(const struct seen_tasks *tasks, const struct run *run, pid_t tid);
/* Comes after the event's line. */
void seen_tasks_update(struct seen_tasks *tasks, const struct event *event);
void seen_tasks_deinit(struct seen_tasks *tasks);
