/* Chooses between attaching and starting a command, and starts the processes for the latter. */
#include "capture/session/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/session/attach.h"
#include "capture/session/command.h"
#include "capture/session/front.h"
#include "capture/session/launch.h"
#include "capture/session/run.h"
#include "capture/stops/filter.h"

static int check_proc(void)
{
	char link[16] = "";

	if (readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	    strtol(link, NULL, 10) == getpid())
		return 0;
	return fail(
		"/proc is missing or belongs to another pid namespace; mount it (unshare --mount-proc)");
}

/* Keeps our own files off the standard numbers. The command still finds them closed. */
static void fill_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
}

static bool uses_filter(const struct capture_options *options)
{
	if (!options->command || options->no_seccomp)
		return false;
	if (filter_available())
		return true;
	notice("seccomp filters are not allowed here (%m): stopping at every call, which is slower; "
	       "--no-seccomp silences this");
	return false;
}

static void take_over_signals(struct inheritance *inheritance)
{
	const struct sigaction by_default = {.sa_handler = SIG_DFL};
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &inheritance->mask);
	/* If it is ignored, the kernel sends none and keeps no exit status. */
	sigaction(SIGCHLD, &by_default, &inheritance->on_child);
}

static void die_of(int number)
{
	const struct rlimit no_core = {0, 0};
	sigset_t set;

	setrlimit(RLIMIT_CORE, &no_core);
	signal(number, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, number);
	kill(getpid(), number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static int cannot_start(void)
{
	notice("cannot start a process: %m; raise the limits on processes and files (ulimit -u, -n)");
	return STATUS_TRACER_FAILED;
}

/* Returns in the front process, with the exit status, and in the tracer, with 0. */
static int launch(struct tracer *tracer, const struct inheritance *inheritance,
		  const struct credentials *identity, int *signal)
{
	struct launch launch = {.front = getpid()};
	int handshake[2];
	int report[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, handshake) < 0 ||
	    (launch.command = fork()) < 0)
		return cannot_start();
	if (launch.command == 0) {
		close(handshake[0]);
		command_exec(tracer, inheritance, identity, handshake[1]);
	}
	close(handshake[1]);

	pid_t tracer_pid = pipe2(report, O_CLOEXEC) < 0 ? -1 : fork();

	if (tracer_pid < 0)
		return cannot_start();
	if (tracer_pid == 0) {
		close(report[0]);
		launch.handshake = handshake[0];
		launch.report = report[1];
		launch_trace(tracer, launch);
		return STATUS_OK;
	}
	close(handshake[0]);
	close(report[1]);
	return launch_front(launch.command, tracer_pid, report[0], signal);
}

int capture_run(const struct capture_options *options, struct capture_client *client)
{
	AUTO_FREE struct tracing_run *run = NEW(struct tracing_run);
	struct tracer *tracer = &run->tracer;
	struct inheritance inheritance;
	struct credentials identity = {0};
	pid_t caller = getpid();
	int signal = 0;
	int status;

	fill_standard_fds();
	if (check_proc() < 0)
		return STATUS_TRACER_FAILED;
	if (run_init(run, options, client, uses_filter(options)) < 0 ||
	    command_identity(&identity, options->user) < 0) {
		status = STATUS_USAGE;
	} else {
		take_over_signals(&inheritance);
		status = options->command ? launch(tracer, &inheritance, &identity, &signal)
					  : attach_run(tracer);
	}
	run_deinit(run);
	free(identity.groups);
	if (getpid() != caller)
		exit(status);
	if (signal)
		die_of(signal);
	return status;
}
