#include "capture/session/calibrate.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "tracee/ptrace.h"
#include "tracee/waiter.h"

enum { SAMPLES = 13 };

static _Noreturn void make_idle_calls(void)
{
	if (ptrace_trace_me() && raise(SIGSTOP) == 0)
		for (int i = 0; i <= SAMPLES; i++)
			syscall(SYS_getppid);
	_exit(0);
}

/* Through a waiter, since its polling is part of the cost. -1 on failure. */
static int64_t time_to_next_stop(struct waiter *waiter, pid_t child)
{
	int64_t start = clock_now();
	struct stop stop;

	if (!ptrace_continue_to_call(child, 0) ||
	    waiter_next(waiter, &(struct tracee_list){0}, start + SECOND, &stop, NULL) !=
		    WAIT_STOP ||
	    !WIFSTOPPED(stop.status))
		return -1;
	return clock_now() - start;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static int64_t measure(pid_t child)
{
	CLEANUP(waiter_deinit) struct waiter waiter;
	int64_t samples[SAMPLES];

	waiter_init(&waiter);
	waiter.only = child;
	for (size_t i = 0; i < SAMPLES; i++)
		if (time_to_next_stop(&waiter, child) < 0 ||
		    (samples[i] = time_to_next_stop(&waiter, child)) < 0)
			return 0;
	qsort(samples, SAMPLES, sizeof(samples[0]), compare_times);
	return samples[SAMPLES / 2];
}

int64_t calibrate_stop_cost(void)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		make_idle_calls();
	if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
		return 0;

	int64_t cost = measure(child);

	if (kill(child, SIGKILL) == 0)
		waitpid(child, NULL, 0);
	return cost;
}
