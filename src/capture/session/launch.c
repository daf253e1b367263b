/* The tracer process of a started command. */
#include "capture/session/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/output.h"
#include "base/references.h"
#include "capture/core/task.h"
#include "capture/session/deadline.h"
#include "capture/session/run.h"
#include "capture/session/seize.h"
#include "capture/stops/loop.h"
#include "tracee/proc.h"

#define FRONT_DIED_SIGNAL (SIGRTMIN + 1)
/* A signal to the whole process group reaches the front and the command within this time. */
#define RELAY_DELAY (20 * MILLISECOND)
/* On a busy machine, this much may pass before we hear of the front's copy. */
#define RELAY_MEMORY (2 * SECOND)

struct relay {
	struct timer timer;
	struct launch_session *session;
	pid_t sender;	   /* of the signal that waits to be passed on */
	pid_t last_sender; /* of the last such signal that the command got by itself */
	int64_t last_time;
	int64_t last_relayed;
};

struct launch_session {
	struct session session;
	struct tracer *tracer;
	struct launch launch;
	bool command_ended;
	bool command_stops; /* it has had a stop signal */
	bool interrupted;
	struct relay relays[NSIG];
};

static struct launch_session *launch_of(struct session *session)
{
	return container_of(session, struct launch_session, session);
}

static void point_at_null(int fd)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0 || dup3(null, fd, O_CLOEXEC) < 0)
		close(fd);
}

void launch_drop_inherited_fds(void)
{
	AUTO_FREE int *fds = NULL;
	size_t count = proc_list("/proc/self/fd", &fds);

	point_at_null(STDIN_FILENO);
	point_at_null(STDOUT_FILENO);
	/* Our own are all close-on-exec, and none that came through an exec is. */
	for (size_t i = 0; i < count; i++)
		if (fds[i] > STDERR_FILENO && fcntl(fds[i], F_GETFD) == 0)
			close(fds[i]);
}

static void pass_on(struct timer *timer)
{
	struct relay *relay = container_of(timer, struct relay, timer);
	struct launch_session *session = relay->session;
	int signal = (int)(relay - session->relays);
	bool got_it = relay->last_time > relay->last_relayed &&
		      relay->last_sender == relay->sender &&
		      session->tracer->now - relay->last_time < RELAY_MEMORY;

	relay->last_relayed = session->tracer->now;
	if (!got_it && !session->command_ended)
		kill(session->launch.command, signal);
}

/* The kernel, too, drops a pending SIGCONT when a stop signal comes. */
static void overrule_continue(struct launch_session *session, int signal)
{
	if (is_stop_signal(signal))
		timer_cancel(&session->tracer->timers, &session->relays[SIGCONT].timer);
}

static void on_delivering(struct session *base, struct task *task, const siginfo_t *signal)
{
	struct launch_session *session = launch_of(base);

	if (task->process->pid != session->launch.command || signal->si_signo >= NSIG)
		return;
	session->command_stops |= is_stop_signal(signal->si_signo);
	session->relays[signal->si_signo].last_sender =
		signal->si_code == SI_USER ? signal->si_pid : 0;
	session->relays[signal->si_signo].last_time = session->tracer->now;
}

static void on_relay(struct launch_session *session, int signal, pid_t sender)
{
	struct tracer *tracer = session->tracer;

	if (signal >= NSIG || run_control(tracer, signal))
		return;
	if (signal_ends_trace(signal)) {
		session->interrupted = true;
		tracer->loop.ending |= session->command_ended && tracer->pipeline.emitter.sink;
	}
	/* The front's way to say that the command has it already. */
	if (sender == session->launch.command)
		return overrule_continue(session, signal);

	struct relay *relay = &session->relays[signal];

	relay->session = session;
	relay->sender = sender;
	if (!relay->timer.prev)
		timer_set(&tracer->timers, &relay->timer, tracer->now + RELAY_DELAY, pass_on);
}

/* Of other processes, only the front's word counts: "pkill iotrace" reaches both of ours. */
static void on_signalled(struct session *base, const siginfo_t *signal)
{
	struct launch_session *session = launch_of(base);

	/* A sink's way to say that it wants no more events. */
	if (signal->si_pid == getpid() && signal->si_signo == SIGTERM)
		session->tracer->loop.ending |= session->tracer->pipeline.emitter.sink != NULL;
	if (signal->si_pid != session->launch.front)
		return;
	if (signal->si_signo == RELAY_SIGNAL)
		on_relay(session, signal->si_value.sival_int & ((1 << RELAY_SIGNAL_BITS) - 1),
			 signal->si_value.sival_int >> RELAY_SIGNAL_BITS);
	/* Without iotrace, the SIGKILL that the front died of would have hit the command. */
	if (signal->si_signo == FRONT_DIED_SIGNAL && getppid() != session->launch.front) {
		if (!session->command_ended)
			kill(session->launch.command, SIGKILL);
		run_of(session->tracer)->cut_short = true;
		session->tracer->loop.ending |= session->tracer->pipeline.emitter.sink != NULL;
	}
}

/*
 * The front has stopped along with the command, and cannot see that one go on. A needless
 * SIGCONT would cancel a SIGSTOP from elsewhere, which a leak checker waits for without end.
 */
static void wake_front(const struct launch_session *session)
{
	if (session->command_stops && getppid() == session->launch.front)
		kill(session->launch.front, SIGCONT);
}

/* The trace starts with the command's own exec. */
static void on_executed(struct session *base, struct task *task)
{
	struct tracer *tracer = launch_of(base)->tracer;

	if (tracer->pipeline.emitter.started || !tracer->pipeline.emitter.sink)
		return;
	if (tracer->options->duration)
		deadline_arm(tracer->options->duration);
	run_start(tracer, task->tid, (const char *const *)tracer->options->command);
}

static void on_continued(struct session *base, struct task *task)
{
	if (task->process->pid == launch_of(base)->launch.command)
		wake_front(launch_of(base));
}

static void on_ended(struct session *base, struct task *task)
{
	struct launch_session *session = launch_of(base);

	if (task->tid != session->launch.command || session->command_ended)
		return;
	session->command_ended = true;
	wake_front(session);
	if (session->tracer->pipeline.emitter.sink &&
	    (!session->tracer->options->wait_for_children || session->interrupted))
		session->tracer->loop.ending = true;
}

static int seize_command(struct launch_session *session)
{
	struct tracer *tracer = session->tracer;
	pid_t pid = session->launch.command;
	AUTO_CLOSE int handshake = take_fd(&session->launch.handshake);
	char byte;

	/* At the end of file, the command has said why. */
	if (read(handshake, &byte, 1) != 1)
		return 0;
	if (!seize(tracer, pid))
		return seize_explain(tracer, pid);

	struct task *task = task_adopt(tracer, pid, pid);

	task->interest = TASK_REPORTED;
	/* Entry stops can only be asked for at a stop. */
	if (!tracer->has_filter)
		task_interrupt(task);
	return write_all(handshake, &byte, 1) < 0 ? fail("the command ended before it could start")
						  : 0;
}

static void report_survivors(struct tracer *tracer)
{
	int64_t count = 0;

	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		count += task_is_reported(task) && !task_is_exiting(task) &&
			 task == task->process->threads;
	if (count && !tracer->options->duration)
		tracer_emit_gap(
			tracer, NULL,
			(struct gap_event){GAP_UNTRACED,
					   "processes were still running when the trace ended",
					   count, NONE});
}

static void follow(struct tracer *tracer)
{
	loop_run(tracer);
	report_survivors(tracer);
}

static void trace_unfiltered(void *context)
{
	struct launch_session *session = context;
	struct tracer *tracer = session->tracer;

	if (seize_command(session) < 0)
		run_of(tracer)->failed = true;
	follow(tracer);
	loop_detach(tracer);
}

static void tell_front(struct launch_session *session, bool lingers)
{
	struct tracer *tracer = session->tracer;
	struct front_report outcome;

	memset(&outcome, 0, sizeof(outcome));
	outcome.status = run_of(tracer)->failed ? STATUS_TRACER_FAILED : run_of(tracer)->verdict;
	outcome.lingers = lingers;
	if (outcome.lingers)
		point_at_null(STDERR_FILENO);
	/* If this fails the front is gone, and nobody is waiting for the news. */
	write_all(session->launch.report, &outcome, sizeof(outcome));
}

static void *close_outputs(void *context)
{
	struct launch_session *session = context;
	struct tracer *tracer = session->tracer;

	run_of(tracer)->failed |= deadline_catch_up() < 0;
	run_close_outputs(tracer);

	/* We may stay for long, and must not keep a file system busy. */
	UNUSED int moved = chdir("/");

	tell_front(session, tracer->has_filter && waiter_has_tracees());
	return NULL;
}

/*
 * Tasks with the filter cannot be let go. Their stops are served here, unreported, for as long as
 * any is left, while another thread waits for the outputs.
 */
static void finish_and_linger(struct launch_session *session)
{
	struct tracer *tracer = session->tracer;
	pthread_t closer;

	/* --kill-on-exit acts as the outputs are closed, and no reader is to delay it. */
	run_of(tracer)->closing.holds_events = !run_of(tracer)->cut_short;
	run_end_trace(tracer);
	deadline_disarm();
	references_are_shared = true;

	/* The limit on processes may leave no room for a thread. */
	bool has_closer = pthread_create(&closer, NULL, close_outputs, session) == 0;

	if (!has_closer)
		close_outputs(session);
	loop_run(tracer);
	if (has_closer)
		pthread_join(closer, NULL);
}

/* The front sends us its signals until it has read the outcome, and then closes the pipe. */
static void pass_on_the_rest(struct launch_session *session)
{
	struct pollfd closed = {.fd = session->launch.report};
	siginfo_t signal;

	TEMP_FAILURE_RETRY(poll(&closed, 1, -1));
	while (waiter_take_signal(&signal))
		on_signalled(&session->session, &signal);
	session->tracer->now = clock_now();
	for (size_t i = 0; i < NSIG; i++)
		if (session->relays[i].timer.prev)
			pass_on(&session->relays[i].timer);
}

void launch_trace(struct tracer *tracer, struct launch launch)
{
	AUTO_FREE struct launch_session *session = NEW(struct launch_session);

	session->session =
		(struct session){on_signalled, on_delivering, on_executed, on_continued, on_ended};
	session->tracer = tracer;
	session->launch = launch;
	tracer->session = &session->session;

	/*
	 * The kernel takes a millisecond to load the filter, so the command goes ahead
	 * as far as its exec. The outputs are opened before setsid, so that a pager in
	 * -o '|command' stays with the terminal.
	 */
	if ((tracer->has_filter && seize_command(session) < 0) || run_open(tracer) < 0) {
		run_of(tracer)->failed = true;
		/* Our end kills the command if it is seized, and else ends its handshake. */
		tell_front(session, false);
		return;
	}
	prctl(PR_SET_PDEATHSIG, FRONT_DIED_SIGNAL, 0, 0, 0);
	setsid();
	launch_drop_inherited_fds();

	if (tracer->has_filter)
		follow(tracer);
	else if (loop_in_thread(trace_unfiltered, session) < 0)
		run_of(tracer)->failed = true;
	if (tracer->has_filter && waiter_has_tracees()) {
		finish_and_linger(session);
	} else {
		run_end_trace(tracer);
		close_outputs(session);
	}
	if (!tracer->has_filter && !session->command_ended)
		pass_on_the_rest(session);
	for (size_t i = 0; i < NSIG; i++)
		timer_cancel(&tracer->timers, &session->relays[i].timer);
}
