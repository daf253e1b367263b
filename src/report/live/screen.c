#include "report/live/screen.h"

/* Its macros would name variables of the library, which is loaded late. */
#define NCURSES_NOMACROS
#include <curses.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "base/match.h"
#include "report/live/cells.h"

/* clang-format off */
#define FUNCTIONS(F) \
	F(cbreak) F(clearok) F(curs_set) F(def_prog_mode) F(endwin) F(getmaxx) F(getmaxy) \
	F(has_colors) F(init_pair) F(keypad) F(newterm) F(newwin) F(nodelay) F(noecho) \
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

bool live_screen_is_ours(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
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
	if (!screen->window && !start_curses(screen))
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
	screen->shown = true;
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
	int key = screen->shown ? wgetch(screen->window) : ERR;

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

void live_screen_hide(struct live_screen *screen)
{
	struct termios modes;

	if (!screen->shown)
		return;

	/* A shell that has taken the terminal back has set the modes that it wants. */
	bool keep_modes = !live_screen_is_ours() && tcgetattr(STDIN_FILENO, &modes) == 0;

	endwin();
	if (keep_modes)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	screen->shown = false;
}
