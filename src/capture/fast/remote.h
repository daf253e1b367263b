/* Changing a tracee from outside: a call made in its name, and stopping all of its threads. */
#pragma once

#include "base/areas.h"
#include "capture/task.h"

/*
 * At a seccomp stop: runs call `number` in place of the task's own, which starts
 * over when the task is resumed. No signal can come between. Returns the result.
 */
int64_t remote_call(struct task *task, long number, const uint64_t args[6]);

/*
 * Brings the process's other threads to where they cannot run its code before the
 * loop has seen them. One that does not stop in time is inside the kernel, and will
 * stop on its way out.
 */
void remote_stop_others(struct task *task);

/* The private, read-only mapping of a file that holds `address`. False if it is in any other. */
struct code_range {
	uint64_t start, end;
	uint64_t gap; /* where an arena fits, close below it; or 0 */
};

bool remote_find_code(const struct areas *areas, uint64_t address, struct code_range *range);
