/* The process that owns the terminal. It stays in the shell's job when the tracer leaves it. */
#pragma once

#include <sys/types.h>

#include "report/live/state.h"
#include "report/live/tenure.h"

/*
 * Returns as fork() does in the parent. `messages` holds what the host writes to stderr meanwhile,
 * for the viewer to show should the host die.
 */
pid_t live_viewer_start(const struct live_settings *settings, struct tenure *tenure, int terminal,
			int host, int messages);

/* Copies all of the file `messages` to stderr. */
void live_show_messages(int messages);
