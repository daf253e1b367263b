#include "tracee/await.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracee/proc.h"

enum { QUICK_LOOKS = 100, PAUSE_MICROSECONDS = 100 };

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
	for (unsigned looks = 0;; looks++) {
		info->si_pid = 0;
		if (waitid(P_PID, (id_t)tid, info,
			   WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) < 0)
			return false;
		if (info->si_pid)
			return true;
		if (looks < QUICK_LOOKS)
			sched_yield();
		else if (has_memory(tid))
			usleep(PAUSE_MICROSECONDS);
		else
			return false;
	}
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
