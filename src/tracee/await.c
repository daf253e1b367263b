#include "tracee/await.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "tracee/proc.h"

#define POLL_TIME (40 * MICROSECOND)
#define LONGEST_SLEEP MILLISECOND

/* Polling in vain means that the task is waiting for a CPU, perhaps for ours. */
enum { WAITS_WITHOUT_POLLING = 15 };

static unsigned poll_pause;

/* A task gives up its memory just after its last stop. */
static bool has_memory(pid_t tid)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *status = proc_read(&buffer, tid, "status");

	return status && proc_field(status, "VmSize");
}

/*
 * This must not block. The task may have been killed just before it was resumed, from its
 * last stop, and then it may report nothing until the loop has served other tasks: a leader
 * waits for its threads, and the first process of a pid namespace for all the rest.
 */
static bool await_news(pid_t tid, siginfo_t *info)
{
	int64_t poll_end = poll_pause ? 0 : clock_now() + POLL_TIME;
	struct timespec sleep = to_timespec(LONGEST_SLEEP);
	bool took_signal = false;
	bool may_report = true;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	poll_pause -= poll_pause > 0;
	info->si_pid = 0;
	while (may_report &&
	       waitid(P_PID, (id_t)tid, info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) ==
		       0 &&
	       !info->si_pid) {
		if (poll_end && clock_now() < poll_end)
			continue;
		if (poll_end)
			poll_pause = WAITS_WITHOUT_POLLING;
		poll_end = 0;
		if (sigtimedwait(&child, NULL, &sleep) > 0)
			took_signal = true;
		else
			may_report = has_memory(tid);
	}
	/* It may have stood for other tasks' stops too, and the loop sleeps until it comes. */
	if (took_signal)
		raise(SIGCHLD);
	return info->si_pid;
}

/* At an exec, the id has passed to the thread that killed the task. */
static bool is_own_stop(const siginfo_t *info)
{
	int event = info->si_status >> 8;

	return info->si_pid && info->si_code == CLD_TRAPPED && event != PTRACE_EVENT_EXIT &&
	       event != PTRACE_EVENT_EXEC;
}

int await_stop(pid_t tid)
{
	siginfo_t info = {0};

	/* Without WEXITED, this cannot take the news of a death from the loop. */
	if (!await_news(tid, &info) || !is_own_stop(&info) ||
	    waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOHANG | __WALL) < 0 || !is_own_stop(&info))
		return 0;
	return info.si_status;
}
