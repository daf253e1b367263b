/* The terminal, through ncurses, which no other module uses. */
#pragma once

#include "base/library.h"
#include "report/live/state.h"
#include "report/live/tenure.h"

extern struct library ncurses_library;

/* Whether $TERM names a terminal that can move its cursor. Load the library first. */
bool live_terminal_is_capable(int fd);

/* On the standard input and output. Zero the rest. */
struct live_screen {
	struct live_settings settings;
	struct tenure *tenure;
	void *window; /* NULL until it is first shown */
	bool color;
	bool has_told_of_loan;
};

/* Whether we have the terminal, and neither the shell nor the command. */
bool live_screen_is_ours(const struct live_screen *screen);
void live_screen_measure(struct live_state *state);
/* Takes over the terminal if need be, and draws lines with the styles of cells.h. */
bool live_screen_draw(struct live_screen *screen, const char *text, const struct live_state *state);
/* A byte, or an enum live_key. Does not wait. */
int live_screen_key(struct live_screen *screen);
/* Makes the next drawing start from an empty screen. */
void live_screen_forget(struct live_screen *screen);
/* Restores the terminal. */
void live_screen_hide(struct live_screen *screen);
