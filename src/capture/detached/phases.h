/* Takes a process from stops to recording and back: see enum process_phase. */
#pragma once

#include "capture/detached/state.h"

/* The space is new, or its process has been seized anew. It is looked at after `delay`. */
void phase_start(struct detached_space *space, int64_t delay);
/* Plans the process, which may be running. Returns why the recorder stays out of it, or NULL. */
const char *phase_prepare(struct detached_space *space, pid_t tid);

/* Its code has changed: it returns to stops until that is patched. */
void phase_reinstall(struct detached_space *space);
/* For good. `obstacle` is said to the user, unless it is NULL. */
void phase_remove(struct detached_space *space, const char *obstacle);

/* One of its threads has stopped, and been brought out. */
void phase_note_stop(struct detached_space *space, struct task *task);
