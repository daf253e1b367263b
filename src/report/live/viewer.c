#include "report/live/viewer.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/ttydefaults.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/output.h"
#include "report/live/link.h"
#include "report/live/screen.h"

enum { HOST_FD = 3, MESSAGES_FD };

/* How soon we notice that the shell has taken the terminal, or given it back. */
enum { LOOK_MS = 200 };

/* A snapshot that takes long is followed by a pause of this many times as long. */
enum { REST_FACTOR = 2 };

enum viewer_end {
	VIEWER_RUNS,
	VIEWER_QUIT, /* by the user, or because the terminal is gone */
	VIEWER_DISMISSED,
	VIEWER_ORPHANED,
};

struct viewer {
	struct live_screen screen;
	struct live_state state;
	struct buffer text;
	int signals;
	int snapshot; /* the one on the screen; or -1 */
	int coming;   /* the one that was asked for; or -1 */
	int64_t asked_at, next_due;
	int64_t hidden_until; /* after Ctrl-Z, the time that the job may take to stop */
	enum viewer_end end;
};

void live_show_messages(int messages)
{
	char block[4096];
	ssize_t size;

	for (off_t at = 0; (size = pread(messages, block, sizeof(block), at)) > 0; at += size)
		if (write_all(STDERR_FILENO, block, (size_t)size) < 0)
			return;
}

static bool send_state(struct viewer *viewer, int snapshot)
{
	live_screen_measure(&viewer->state);
	return link_send_screen(snapshot, &viewer->state, &(struct buffer){0});
}

static void draw(struct viewer *viewer)
{
	if (viewer->snapshot < 0 || clock_now() < viewer->hidden_until ||
	    !live_screen_is_ours(&viewer->screen))
		return;
	if (!send_state(viewer, viewer->snapshot) ||
	    !link_receive_screen(viewer->snapshot, &viewer->state, &viewer->text)) {
		close_fd(&viewer->snapshot);
		viewer->state.paused = viewer->state.final = false;
	} else if (!live_screen_draw(&viewer->screen, buffer_string(&viewer->text),
				     &viewer->state)) {
		notice("cannot draw on this terminal; check TERM, or use --interval 1s");
		viewer->end = VIEWER_QUIT;
	}
}

static bool wants_snapshot(const struct viewer *viewer)
{
	return viewer->coming < 0 && !viewer->state.paused && !viewer->state.final &&
	       live_screen_is_ours(&viewer->screen);
}

/* Its first answer says that it is ready, with the table sorted. */
static void ask_for_snapshot(struct viewer *viewer)
{
	int ends[2];

	viewer->asked_at = clock_now();
	viewer->next_due = viewer->asked_at + SECOND;
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return;
	viewer->coming = ends[0];
	send_state(viewer, viewer->coming);
	link_tell(HOST_FD, LINK_SNAPSHOT, ends[1]);
	close(ends[1]);
}

static void take_snapshot(struct viewer *viewer)
{
	AUTO_CLOSE int coming = take_fd(&viewer->coming);
	struct live_state outdated;

	if (!link_receive_screen(coming, &outdated, &viewer->text) || viewer->state.paused)
		return;
	viewer->next_due = MAX(viewer->next_due, clock_now() + outdated.cost * REST_FACTOR);
	close_fd(&viewer->snapshot);
	viewer->snapshot = take_fd(&coming);
	draw(viewer);
}

static void hide_for_stop(struct viewer *viewer)
{
	live_screen_hide(&viewer->screen);
	viewer->hidden_until = clock_now() + SECOND;
}

static void read_keys(struct viewer *viewer)
{
	for (int key; !viewer->end && (key = live_screen_key(&viewer->screen)) != PRESS_NONE;) {
		/* A tracer that stopped would hold the processes that it is attached to. */
		if (key == CTRL('z') && viewer->screen.settings.source != LIVE_ATTACHED) {
			hide_for_stop(viewer);
			kill(0, SIGTSTP);
		} else if (key == CTRL('l')) {
			live_screen_forget(&viewer->screen);
		} else if (!live_state_press(&viewer->state, key)) {
			viewer->end = VIEWER_QUIT;
			return;
		}
		draw(viewer);
	}
}

/* The job's other processes get these signals too, and act on them as they do without a view. */
static void read_signal(struct viewer *viewer)
{
	struct signalfd_siginfo info;

	if (read(viewer->signals, &info, sizeof(info)) != sizeof(info))
		return;
	switch (info.ssi_signo) {
	case SIGINT:
	case SIGQUIT:
	case SIGTERM:
	case SIGHUP:
		viewer->end = VIEWER_DISMISSED;
		return;
	case SIGTSTP:
		return hide_for_stop(viewer);
	case SIGCONT:
		viewer->hidden_until = 0;
		live_screen_hide(&viewer->screen);
		return draw(viewer);
	case SIGWINCH:
		live_screen_forget(&viewer->screen);
		return draw(viewer);
	default:
		return;
	}
}

static void read_host(struct viewer *viewer)
{
	int none;
	enum link_word word = link_hear(HOST_FD, false, &none);

	if (word != LINK_SILENT && word != LINK_LOOK)
		viewer->end = word == LINK_QUIT ? VIEWER_DISMISSED : VIEWER_ORPHANED;
}

static void step(struct viewer *viewer)
{
	enum { HOST, SIGNALS, KEYS, COMING };
	int64_t wait = LOOK_MS;

	if (!viewer->screen.tenure->shown)
		draw(viewer);
	if (wants_snapshot(viewer) && clock_now() >= viewer->next_due)
		ask_for_snapshot(viewer);
	if (wants_snapshot(viewer))
		wait = MIN(wait, MAX(viewer->next_due - clock_now(), 0) / MILLISECOND + 1);

	struct pollfd ready[] = {
		[HOST] = {HOST_FD, POLLIN, 0},
		[SIGNALS] = {viewer->signals, POLLIN, 0},
		[KEYS] = {STDIN_FILENO, viewer->screen.tenure->shown ? POLLIN : 0, 0},
		[COMING] = {viewer->coming, POLLIN, 0},
	};

	if (poll(ready, ARRAY_SIZE(ready), (int)wait) < 0)
		return;
	if (!live_screen_is_ours(&viewer->screen))
		live_screen_hide(&viewer->screen);
	if (ready[HOST].revents)
		read_host(viewer);
	else if (ready[SIGNALS].revents)
		read_signal(viewer);
	else if (ready[KEYS].revents & (POLLHUP | POLLERR))
		viewer->end = VIEWER_QUIT;
	else if (ready[KEYS].revents)
		read_keys(viewer);
	if (ready[COMING].revents && !viewer->end)
		take_snapshot(viewer);
}

static void say_goodbye(const struct viewer *viewer)
{
	enum live_source source = viewer->screen.settings.source;

	if (viewer->end == VIEWER_ORPHANED)
		live_show_messages(MESSAGES_FD);
	if (viewer->end != VIEWER_QUIT)
		return;
	link_tell(HOST_FD, LINK_QUIT, -1);
	if (source == LIVE_COMMAND)
		notice("the report follows when the command ends; Ctrl-C interrupts the command");
	if (source == LIVE_SAVED && !viewer->state.final)
		notice("the report follows when the trace has been read");
}

pid_t live_viewer_start(const struct live_settings *settings, struct tenure *tenure, int terminal,
			int host, int messages)
{
	int fds[] = {terminal, terminal, terminal, [HOST_FD] = host, [MESSAGES_FD] = messages};
	pid_t child = link_fork(fds, ARRAY_SIZE(fds));
	sigset_t all;

	if (child)
		return child;
	sigfillset(&all);

	struct viewer viewer = {
		.screen = {.settings = *settings, .tenure = tenure},
		.state.query.whole_run = settings->source == LIVE_SAVED,
		.signals = signalfd(-1, &all, SFD_NONBLOCK),
		.snapshot = -1,
		.coming = -1,
	};

	if (viewer.signals < 0) {
		notice("cannot wait for signals: %m; raise the limit on files (ulimit -n)");
		viewer.end = VIEWER_QUIT;
	}
	while (!viewer.end)
		step(&viewer);
	live_screen_hide(&viewer.screen);
	say_goodbye(&viewer);
	_exit(STATUS_OK);
}
