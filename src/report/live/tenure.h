/*
 * Who has the terminal. The host and the viewer share this memory, so that the host can restore the
 * modes for a viewer that was killed, or that is stuck in a write when the command needs them.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <termios.h>

struct tenure {
	atomic_bool lent;	   /* to the command: the viewer neither reads nor draws */
	atomic_bool shown;	   /* the view is on the screen, or about to be */
	atomic_bool modes_changed; /* whoever clears this restores `modes` */
	struct termios modes;
};

/* Never waits. */
static inline void tenure_restore_modes(struct tenure *tenure, int terminal)
{
	/* If this fails, the terminal is gone. */
	if (atomic_exchange(&tenure->modes_changed, false))
		tcsetattr(terminal, TCSANOW, &tenure->modes);
}
