/* Learns how a task is cloning itself, and keeps its child from slipping away untraced. */
#pragma once

#include "capture/core/task.h"

/* At the entry of a fork, vfork or clone. True if clone_exit() must see the exit. */
bool clone_entry(struct task *task);
void clone_exit(struct task *task);
/* The flags of the native clone or clone3 that the task is entering; 0 for any other call. */
uint64_t clone_flags_asked(const struct task *task);
