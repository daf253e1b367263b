/* What -p names. */
#pragma once

#include "capture/core/options.h"
#include "tracee/family.h"

/* Returns STATUS_OK, or the status to end with after printing why. */
int targets_find(struct pid_list *targets, const struct string_list *specifications);

/*
 * Adds the descendants of the targets, but for iotrace, its own children and those that read its
 * output: a reader that waits at a stop for a tracer that waits to write would hang them both.
 */
void targets_add_descendants(struct pid_list *targets);
