/* The memory that a detached process shares with the tracer: a recorder's region, and mailboxes. */
#pragma once

#include "capture/detached/state.h"
#include "tracee/injection.h"

/* All threads are stopped, so none can see the fd. It replaces an earlier tracer's region. */
bool region_make(struct detached_space *space, struct injection *injection);
/* Lets go of the tracer's side only. The gate must be closed, or the process gone. */
void region_drop(struct detached_space *space);
/* The mapping in the process, whichever tracer has made it; or NULL. */
const struct mapping *region_find(const struct mappings *mappings);
/* `tracer` if that is another process, and has that mapping's file mapped too; else 0. */
pid_t region_other_reader(const struct mappings *mappings, pid_t tracer);
