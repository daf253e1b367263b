/* The front process of a started command. Every signal is blocked. */
#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/session/front.h"
#include "capture/session/launch.h"
#include "capture/session/run.h"

struct front {
	pid_t command, tracer;
	bool command_ended;
	int command_status;
	bool has_outcome;
	struct front_report outcome;
};

static bool command_has_news(const struct front *front)
{
	siginfo_t info = {0};

	return waitid(P_PID, (id_t)front->command, &info,
		      WEXITED | WCONTINUED | WNOHANG | WNOWAIT) < 0 ||
	       info.si_pid;
}

/*
 * The signal is raised while blocked, and only then do we look whether the command
 * has gone on meanwhile. If it goes on later, the tracer's SIGCONT cancels the signal.
 */
static void stop_like_command(const struct front *front, int signal)
{
	static const struct timespec no_time;
	sigset_t set;

	if (signal == SIGSTOP)
		signal = SIGTSTP;
	sigemptyset(&set);
	sigaddset(&set, signal);
	raise(signal);
	if (command_has_news(front)) {
		sigtimedwait(&set, NULL, &no_time);
		return;
	}
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

static void check_command(struct front *front)
{
	int status;

	while (!front->command_ended && waitpid(front->command, &status, WNOHANG | WUNTRACED) > 0) {
		if (WIFSTOPPED(status)) {
			stop_like_command(front, WSTOPSIG(status));
		} else {
			front->command_ended = true;
			front->command_status = status;
		}
	}
}

/* The kernel notes this as SIGCONT is sent, which may be long before it is delivered. */
static bool command_was_continued(const struct front *front)
{
	siginfo_t info = {0};

	return !front->command_ended &&
	       waitid(P_PID, (id_t)front->command, &info, WCONTINUED | WNOHANG) == 0 && info.si_pid;
}

static bool command_has_it(const struct front *front, const struct signalfd_siginfo *info)
{
	int signal = (int)info->ssi_signo;
	bool from_terminal = info->ssi_code == SI_KERNEL &&
			     (signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP ||
			      signal == SIGTTIN || signal == SIGTTOU || signal == SIGWINCH);

	if (signal == SIGCONT)
		return command_was_continued(front);
	return from_terminal && (front->command_ended || getpgid(front->command) == getpgrp());
}

static void on_signal(struct front *front, const struct signalfd_siginfo *info)
{
	int signal = (int)info->ssi_signo;
	pid_t sender = (pid_t)info->ssi_pid;
	bool has_it = command_has_it(front, info);

	if (signal == SIGCHLD)
		check_command(front);
	/* What the command sends to its parent or its group must not come back to it. */
	if (signal == SIGCHLD || sender == front->tracer || sender == front->command ||
	    sender == getpid())
		return;
	if (has_it)
		sender = front->command;
	/* A tracer that is still opening its outputs goes by this one. */
	if (!front->has_outcome && signal_ends_trace(signal))
		kill(front->tracer, signal);
	if (!front->has_outcome || front->outcome.lingers)
		sigqueue(front->tracer, RELAY_SIGNAL, relay_value(signal, sender));
	else if (sender != front->command && signal != SIGUSR1 && signal != SIGUSR2)
		kill(front->command, signal);
}

/* Closing the pipe tells the tracer that we know. */
static void read_outcome(struct front *front, int report)
{
	front->has_outcome = true;
	if (read(report, &front->outcome, sizeof(front->outcome)) != sizeof(front->outcome)) {
		notice("the tracer process %d was killed, so the trace is cut short",
		       front->tracer);
		front->outcome = (struct front_report){.status = STATUS_TRACER_FAILED};
	}
	close(report);
}

int launch_front(pid_t command, pid_t tracer, int report, int *signal)
{
	struct front front = {.command = command, .tracer = tracer};
	struct signalfd_siginfo info;
	sigset_t all;

	sigfillset(&all);
	launch_drop_inherited_fds();

	AUTO_CLOSE int signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);

	while (!front.command_ended || !front.has_outcome) {
		struct pollfd ready[] = {{signals, POLLIN, 0},
					 {front.has_outcome ? -1 : report, POLLIN, 0}};

		if (signals < 0 || (poll(ready, ARRAY_SIZE(ready), -1) < 0 && errno != EINTR)) {
			notice("cannot wait for the command: %m");
			return STATUS_TRACER_FAILED;
		}
		if (ready[0].revents && read(signals, &info, sizeof(info)) == sizeof(info))
			on_signal(&front, &info);
		if (ready[1].revents)
			read_outcome(&front, report);
	}
	if (!front.outcome.lingers)
		waitpid(tracer, NULL, 0);
	if (front.outcome.status)
		return front.outcome.status;
	*signal = WIFSIGNALED(front.command_status) ? WTERMSIG(front.command_status) : 0;
	return *signal ? 128 + *signal : WEXITSTATUS(front.command_status);
}
