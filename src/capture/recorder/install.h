/* Puts the recorder into processes, and patches their hot sites. */
#pragma once

#include "capture/recorder/state.h"

/* These two are true if the task's call must start over. */
bool install_consider(struct recorder *recorder, struct task *task);
bool install_before_thread(struct recorder *recorder, struct task *task);
/* Whether the site that made a call from just before `ip` is hot and cannot be patched. */
bool install_has_failed(const struct recorder_space *space, uint64_t ip);
void install_forget_counts(struct recorder_space *space);
