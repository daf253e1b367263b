/* Tells the calls that load a program and set up its runtime from the program's own. */
#pragma once

#include "analyze/tasks.h"

/* `file` may be NULL. Ask once for each call: it counts them in `process`. */
bool call_is_startup(const struct event *event, struct process_state *process,
		     const struct call_site *site, const struct file_state *file);
