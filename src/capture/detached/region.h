/* The memory that a detached process shares with the tracer: a recorder's region, and mailboxes. */
#pragma once

#include "capture/detached/state.h"
#include "tracee/injection.h"

/* All threads are stopped, so none can see the fd. */
bool region_make(struct detached_space *space, struct injection *injection);
/* Maps lanes for the threads that have come since, if it can. */
void region_grow(struct detached_space *space, struct injection *injection);
/* After a thread has been given a lane, and before it runs. */
void region_note_lane(struct detached_space *space, const struct share *share);
/* Lets go of the tracer's side only. The gate must be closed, or the process gone. */
void region_drop(struct detached_space *space);
/* Takes a region out of the process, whichever tracer has made it. */
bool region_unmap(struct remote *remote, const struct mappings *mappings);
/* `tracer` if that is another process, and has the process's region mapped too; else 0. */
pid_t region_other_reader(const struct mappings *mappings, pid_t tracer);
