/*
 * Puts the recorder into a process whose threads are all stopped in its own code, and takes it
 * out. The steps come in such an order that the process runs correctly after any one of them.
 */
#pragma once

#include "capture/detached/state.h"

enum install_result { INSTALL_DONE, INSTALL_TRY_AGAIN, INSTALL_FAILED };

/* Why the recorder cannot go into the process, whatever its code; or NULL. */
const char *install_obstacle(pid_t pid, pid_t tid);

/* Carries out the journal's plan. The caller opens the gate. */
enum install_result install_recorder(struct detached_space *space, struct task *task,
				     const struct mappings *mappings);
/* For a new thread, at an interrupt stop. The others may be running. */
void install_more_lanes(struct detached_space *space, struct task *task);
/* False if the patches are still there. */
bool remove_recorder(struct detached_space *space, struct task *task,
		     const struct mappings *mappings);

/* The threads may be running. Before it opens, each must have a valid %gs. */
bool gate_set(pid_t tid, bool is_open);
