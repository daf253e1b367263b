/* The host's side: a sink that keeps the history, and forks a snapshot when the viewer asks. */
#include "report/live/live.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "report/live/layout.h"
#include "report/live/link.h"
#include "report/live/viewer.h"

/* For a viewer that was killed: plain text, the cursor, its keys and the usual screen. */
#define RESET_TERMINAL "\033[0m\033[?25h\033[?1l\033>\033[?1049l"
/* The viewer takes longer to leave the screen only if the terminal is frozen. */
#define LEAVING_TIME (500 * MILLISECOND)

enum {
	/* A saved trace has no ticks. */
	EVENTS_BETWEEN_LOOKS = 1 << 14,
	/* One on the screen, one that is coming, and those that are about to end. */
	MOST_SNAPSHOTS = 4,
	/* A fork takes longer as the analysis grows. It gets one part in this many of the time. */
	FORK_SHARE = 50,
};

struct live_host {
	struct sink sink;
	struct sink *next;
	struct live_settings settings;
	struct analysis *analysis;
	struct live_history history;
	uint64_t events, events_at_look;
	int64_t heard_at; /* the look that last found new events */
	int64_t next_fork;
	bool saw_end, finishing;

	pid_t viewer; /* 0 once it has ended */
	pid_t snapshots[MOST_SNAPSHOTS];
	int link;
	int request; /* the socket for a snapshot that is still to be made; or -1 */
	int terminal;
	struct tenure *tenure;
	int messages;	 /* stands in for a stderr that is the terminal */
	int real_stderr; /* or -1 */
};

static _Noreturn void serve_snapshot(struct live_host *host)
{
	struct live_snapshot *snapshot = NEW(struct live_snapshot);
	struct live_listing listing = {0};
	struct live_state state;
	struct buffer text = {0};

	snapshot->source = host->settings.source;
	snapshot->ended = host->finishing;
	snapshot->history = &host->history;
	/* Time also passes while the program makes no call. */
	snapshot->now = host->history.latest + (host->finishing ? 0 : clock_now() - host->heard_at);
	live_snapshot_conclude(snapshot, host->analysis);
	while (link_receive_screen(STDIN_FILENO, &state, &text)) {
		live_put_screen(&text, snapshot, &listing, &state);
		state.cost = clock_read(CLOCK_PROCESS_CPUTIME_ID);
		if (!link_send_screen(STDIN_FILENO, &state, &text))
			break;
	}
	_exit(STATUS_OK);
}

/* Collects the snapshots that have ended. NULL if there is still no room for another. */
static pid_t *free_place(struct live_host *host)
{
	pid_t *place = NULL;

	for (pid_t *each = host->snapshots; each < host->snapshots + MOST_SNAPSHOTS; each++) {
		if (*each && waitpid(*each, NULL, WNOHANG) != 0)
			*each = 0;
		if (!*each)
			place = each;
	}
	return place;
}

/* If there can be none, the viewer sees its socket closed, and asks again. */
static void fork_snapshot(struct live_host *host)
{
	AUTO_CLOSE int request = take_fd(&host->request);
	int fds[] = {request, host->messages, host->messages};
	pid_t *place = free_place(host);
	int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
	pid_t child = place ? link_fork(fds, ARRAY_SIZE(fds)) : -1;

	if (child == 0)
		serve_snapshot(host);
	if (child > 0)
		*place = child;
	host->next_fork = clock_now() + (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * FORK_SHARE;
}

/* Returns whether the viewer was killed. Neither call on the terminal waits for it. */
static bool collect_viewer(struct live_host *host)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(host->viewer, &status, 0));
	host->viewer = 0;
	if (!WIFSIGNALED(status))
		return false;
	tenure_restore_modes(host->tenure, host->terminal);
	if (host->tenure->shown && fcntl(host->terminal, F_SETFL, O_NONBLOCK) == 0) {
		UNUSED ssize_t written =
			write(host->terminal, RESET_TERMINAL, strlen(RESET_TERMINAL));
	}
	notice("the process that drew the view was killed");
	return true;
}

/* A command is left to finish. The tracer of -p and the reader of --follow end on SIGTERM. */
static void end_run(const struct live_host *host)
{
	enum live_source source = host->settings.source;

	if (!host->finishing && (source == LIVE_ATTACHED || source == LIVE_GROWING))
		kill(getpid(), SIGTERM);
}

static void hear_viewer(struct live_host *host, bool wait)
{
	int request;
	enum link_word word = link_hear(host->link, wait, &request);

	if (word == LINK_SNAPSHOT) {
		close_fd(&host->request);
		host->request = request;
	}
	if (word == LINK_QUIT || (word == LINK_CLOSED && collect_viewer(host)))
		end_run(host);
}

static void look(struct live_host *host)
{
	int64_t now = clock_now();

	if (host->events != host->events_at_look)
		host->heard_at = now;
	host->events_at_look = host->events;
	if (!host->viewer) {
		free_place(host);
		return;
	}
	hear_viewer(host, false);
	if (host->request >= 0 && host->events && now >= host->next_fork)
		fork_snapshot(host);
}

void live_sink_lend_terminal(struct sink *sink, bool lent)
{
	struct live_host *host = container_of(sink, struct live_host, sink);
	int64_t limit = clock_now() + LEAVING_TIME;

	host->tenure->lent = lent;
	if (!host->viewer)
		return;
	link_tell(host->link, LINK_LOOK, -1);
	if (!lent)
		return;
	/* A prompt that was written on the view's screen would vanish with it. */
	while (host->tenure->shown && clock_now() < limit)
		usleep(MILLISECOND / MICROSECOND);
	tenure_restore_modes(host->tenure, host->terminal);
}

static int host_write(struct sink *sink, const struct event *event)
{
	struct live_host *host = container_of(sink, struct live_host, sink);

	if (host->next->write(host->next, event) < 0)
		return -1;
	if (!host->viewer)
		return 0;
	live_history_add(&host->history, event);
	host->saw_end |= event->type == EVENT_END;
	if (++host->events % EVENTS_BETWEEN_LOOKS == 0)
		look(host);
	return 0;
}

static int host_flush(struct sink *sink, enum flush_reason reason)
{
	struct live_host *host = container_of(sink, struct live_host, sink);

	look(host);
	return sink_flush(host->next, reason);
}

static void host_free(struct live_host *host)
{
	for (size_t i = 0; i < MOST_SNAPSHOTS; i++)
		if (host->snapshots[i] && waitpid(host->snapshots[i], NULL, WNOHANG) == 0 &&
		    kill(host->snapshots[i], SIGKILL) == 0)
			waitpid(host->snapshots[i], NULL, 0);
	if (host->real_stderr >= 0 && dup2(host->real_stderr, STDERR_FILENO) < 0)
		close_fd(&host->messages);
	live_show_messages(host->messages);
	close_fd(&host->real_stderr);
	close_fd(&host->messages);
	close_fd(&host->terminal);
	close_fd(&host->request);
	close_fd(&host->link);
	if (host->tenure != MAP_FAILED)
		munmap(host->tenure, sizeof(*host->tenure));
	live_history_deinit(&host->history);
	free(host);
}

/* A trace stays on the screen until the user quits. A live run's report comes at once. */
static int host_finish(struct sink *sink)
{
	struct live_host *host = container_of(sink, struct live_host, sink);
	struct sink *next = host->next;
	bool stays = host->settings.source == LIVE_SAVED
			     ? host->events > 0
			     : host->settings.source == LIVE_GROWING && host->saw_end;

	host->finishing = true;
	while (stays && host->viewer) {
		if (host->request >= 0)
			fork_snapshot(host);
		hear_viewer(host, true);
	}
	if (host->viewer) {
		link_tell(host->link, LINK_QUIT, -1);
		collect_viewer(host);
	}
	host_free(host);
	return next->finish(next);
}

/* A message would spoil the screen, and wait for a frozen terminal. */
static void hold_messages(struct live_host *host)
{
	if (!isatty(STDERR_FILENO))
		return;
	host->real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (host->real_stderr >= 0 && dup2(host->messages, STDERR_FILENO) < 0)
		close_fd(&host->real_stderr);
}

static int start_viewer(struct live_host *host)
{
	int ends[2];

	host->tenure = mmap(NULL, sizeof(*host->tenure), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (host->tenure == MAP_FAILED ||
	    (host->terminal = open("/dev/tty", O_RDWR | O_CLOEXEC)) < 0 ||
	    (host->messages = memfd_create("iotrace-messages", MFD_CLOEXEC)) < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;

	AUTO_CLOSE int far_end = ends[1];

	host->link = ends[0];
	host->viewer = live_viewer_start(&host->settings, host->tenure, host->terminal, far_end,
					 host->messages);
	return host->viewer < 0 ? -1 : 0;
}

struct sink *live_sink_open(const struct live_settings *settings, struct analysis *analysis,
			    struct sink *next)
{
	struct live_host *host = NEW(struct live_host);

	host->sink = (struct sink){host_write, host_flush, host_finish};
	host->next = next;
	host->settings = *settings;
	host->analysis = analysis;
	host->link = host->request = host->terminal = host->messages = host->real_stderr = -1;
	if (start_viewer(host) < 0) {
		notice("cannot start the live view: %m; use --interval 1s");
		host_free(host);
		return NULL;
	}
	hold_messages(host);
	return &host->sink;
}
