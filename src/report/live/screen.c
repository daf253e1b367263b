#include "report/live/screen.h"

/* Its macros would name variables of the library, which is loaded late. */
#define NCURSES_NOMACROS
#include <curses.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"
#include "report/live/cells.h"

/* clang-format off */
#define FUNCTIONS(F) \
	F(cbreak) F(clearok) F(curs_set) F(def_prog_mode) F(getmaxx) F(getmaxy) \
	F(has_colors) F(init_pair) F(keypad) F(newterm) F(newwin) F(nodelay) F(noecho) \
	F(putp) F(reset_prog_mode) \
	F(resize_term) F(set_escdelay) F(setupterm) F(start_color) F(tigetstr) F(typeahead) \
	F(use_default_colors) F(waddnstr) F(wattr_set) F(werase) F(wgetch) F(wmove) F(wrefresh) \
	F(wresize)
/* clang-format on */

LATE_LIBRARY(ncurses_library, FUNCTIONS, "libncursesw6", "libncursesw.so.6");

enum { ALERT_PAIR = 1, ESCAPE_DELAY_MS = 50 };

bool live_terminal_is_capable(int fd)
{
	int error;

	return setupterm(NULL, fd, &error) == OK && tigetstr("cup");
}

static bool is_in_foreground(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

bool live_screen_is_ours(const struct live_screen *screen)
{
	return !screen->tenure->lent && is_in_foreground();
}

void live_screen_measure(struct live_state *state)
{
	struct winsize size = {0};

	if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_col || !size.ws_row)
		size = (struct winsize){.ws_row = 24, .ws_col = 80};
	state->width = size.ws_col;
	state->height = size.ws_row;
}

/*
 * Ctrl-Z becomes a key, so that the terminal is restored before the shell gets it. So does Ctrl-C
 * for a trace, whose reader would die of it. A program is to get Ctrl-C from the terminal itself.
 */
static void take_signal_keys(enum live_source source)
{
	struct termios modes;

	if (tcgetattr(STDIN_FILENO, &modes) < 0)
		return;
	modes.c_cc[VSUSP] = _POSIX_VDISABLE;
	if (source == LIVE_SAVED || source == LIVE_GROWING)
		modes.c_cc[VINTR] = modes.c_cc[VQUIT] = _POSIX_VDISABLE;
	if (tcsetattr(STDIN_FILENO, TCSANOW, &modes) == 0)
		def_prog_mode();
}

static void do_nothing(int signal UNUSED)
{
}

static bool start_curses(struct live_screen *screen)
{
	/* Or ncurses handles it, and drops one that is pending while it draws. */
	signal(SIGTSTP, do_nothing);
	if (!newterm(NULL, stdout, stdin) || !(screen->window = newwin(0, 0, 0, 0)))
		return false;
	cbreak();
	noecho();
	take_signal_keys(screen->settings.source);
	keypad(screen->window, true);
	nodelay(screen->window, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	screen->color = screen->settings.color && has_colors() && start_color() == OK &&
			use_default_colors() == OK && init_pair(ALERT_PAIR, COLOR_YELLOW, -1) == OK;
	return true;
}

/* False if the terminal lacks it. */
static bool put_capability(const char *name)
{
	const char *code = tigetstr(name);

	return code && putp(code) == OK && fflush(stdout) == 0;
}

/* Whoever had the terminal meanwhile may have set other modes, which are then the ones to restore.
 */
static bool show(struct live_screen *screen)
{
	if (tcgetattr(STDIN_FILENO, &screen->tenure->modes) < 0)
		return false;
	screen->tenure->modes_changed = true;
	if (!screen->window)
		return start_curses(screen);
	reset_prog_mode();
	put_capability("smcup");
	put_capability("smkx");
	put_capability("civis");
	live_screen_forget(screen);
	return true;
}

/* Returns the length of the style at `text`, or of as much as keeps an unknown one harmless. */
static size_t take_style(struct live_screen *screen, const char *text, attr_t *attributes)
{
	static const struct {
		const char *code;
		attr_t attributes;
		short pair;
	} styles[] = {
		{STYLE_PLAIN, A_NORMAL, 0},	   {STYLE_STRONG, A_BOLD, 0},
		{STYLE_FAINT, A_DIM, 0},	   {STYLE_REVERSE, A_REVERSE, 0},
		{STYLE_ALERT, A_BOLD, ALERT_PAIR},
	};

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		if (!has_prefix(text, styles[i].code))
			continue;
		*attributes = styles[i].attributes;
		wattr_set(screen->window, *attributes, screen->color ? styles[i].pair : 0, NULL);
		return strlen(styles[i].code);
	}
	return 1;
}

/* Returns where the line ends. One that ends in reverse is filled to the edge. */
static const char *draw_line(struct live_screen *screen, const char *text, size_t room)
{
	AUTO_BUFFER struct buffer safe = {0};
	attr_t attributes;

	take_style(screen, STYLE_PLAIN, &attributes);
	while (*text && *text != '\n') {
		size_t length = strcspn(text, "\033\n");

		safe.size = 0;
		room -= cells_put(&safe, text, length, room);
		waddnstr(screen->window, buffer_string(&safe), -1);
		text += length ? length : take_style(screen, text, &attributes);
	}
	for (; room && attributes == A_REVERSE; room--)
		waddnstr(screen->window, " ", 1);
	return text;
}

bool live_screen_draw(struct live_screen *screen, const char *text, const struct live_state *state)
{
	/* We set our flag before we read the host's, and it does the same: one sees the other's. */
	bool was_shown = atomic_exchange(&screen->tenure->shown, true);

	if (screen->tenure->lent) {
		screen->tenure->shown = was_shown;
		return true;
	}
	if (!was_shown && !show(screen))
		return false;

	WINDOW *window = screen->window;

	if (getmaxy(window) != state->height || getmaxx(window) != state->width) {
		resize_term(state->height, state->width);
		wresize(window, state->height, state->width);
		clearok(window, true);
	}
	werase(window);
	for (int y = 0; y < state->height && *text; y++) {
		wmove(window, y, 0);
		text = draw_line(screen, text, (size_t)state->width);
		text += *text == '\n';
	}
	wrefresh(window);
	return true;
}

int live_screen_key(struct live_screen *screen)
{
	static const int keys[][2] = {
		{ERR, PRESS_NONE},
		{KEY_UP, PRESS_UP},
		{KEY_DOWN, PRESS_DOWN},
		{KEY_LEFT, PRESS_LEFT},
		{KEY_BTAB, PRESS_LEFT},
		{KEY_RIGHT, PRESS_RIGHT},
		{KEY_PPAGE, PRESS_PAGE_UP},
		{KEY_NPAGE, PRESS_PAGE_DOWN},
		{KEY_HOME, PRESS_HOME},
		{KEY_END, PRESS_END},
		{KEY_ENTER, '\n'},
		{'\r', '\n'},
		{KEY_BACKSPACE, PRESS_BACKSPACE},
		{'\b', PRESS_BACKSPACE},
		{'\177', PRESS_BACKSPACE},
	};
	int key = screen->tenure->shown && !screen->tenure->lent ? wgetch(screen->window) : ERR;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] == key)
			return keys[i][1];
	return key <= UINT8_MAX ? key : PRESS_OTHER;
}

void live_screen_forget(struct live_screen *screen)
{
	if (screen->window)
		clearok(screen->window, true);
}

/* endwin() would set the modes last, after a write that may have waited while others set theirs. */
void live_screen_hide(struct live_screen *screen)
{
	struct tenure *tenure = screen->tenure;

	if (!tenure->shown)
		return;
	/* A shell that has taken the terminal back has set the modes that it wants. */
	if (!is_in_foreground())
		tenure->modes_changed = false;
	tenure_restore_modes(tenure, STDIN_FILENO);
	put_capability("sgr0");
	put_capability("cnorm");
	put_capability("rmkx");
	if (!put_capability("rmcup"))
		put_capability("clear");
	if (tenure->lent && !screen->has_told_of_loan)
		notice("the command uses the terminal; the view returns when it has closed it");
	screen->has_told_of_loan |= tenure->lent;
	tenure->shown = false;
}
