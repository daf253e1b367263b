/* The memory that a process shares with the tracer. */
#pragma once

#include "capture/recorder/state.h"

/* How many lanes a region can have. */
size_t share_lane_limit(void);

/* The process must have no other thread. NULL if a step fails. */
struct share *share_new(struct recorder *recorder, struct remote *remote);
/* Maps more lanes. */
bool share_grow(const struct recorder *recorder, struct share *share, struct remote *remote);
/* From now on an mprotect of these pages stops. */
void share_note_patched(const struct share *share, uint64_t start, uint64_t end);
/* Unmaps all that the process's other threads can do without. Their lanes must be disabled. */
void share_unmap(const struct recorder *recorder, const struct share *share, struct remote *remote);
void share_free(struct recorder *recorder, struct share *share);
