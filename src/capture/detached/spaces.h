/* The life of a detached_space: from before the attach, or from a fork or an exec, to its end. */
#pragma once

#include "capture/detached/state.h"
#include "tracee/family.h"

/* Does the decoding, before any of them is seized. -1 after printing why. */
int spaces_prepare(struct tracer *tracer, const struct pid_list *processes);
/* The task has just been seized. */
void spaces_adopt(struct task *task);
/* Whether a process holds the recorder, as a child does that was forked during a pause. */
bool spaces_find_recorder(pid_t pid);

/* `parent` may be NULL. */
void spaces_note_spawn(const struct task *parent, struct task *child);
void spaces_note_exec(struct task *task);
void spaces_remove(struct detached_space *space);
void spaces_deinit(struct detached *engine);
