#include "capture/session/seize.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/error.h"
#include "tracee/proc.h"
#include "tracee/ptrace.h"

bool seize(const struct tracer *tracer, pid_t tid)
{
	return ptrace_seize(tid, tracer->has_filter);
}

static sigjmp_buf gave_up;

static void give_up(int signal UNUSED)
{
	siglongjmp(gave_up, 1);
}

/*
 * The kernel restarts this call after any handler, so only a jump gets us out of it. The alarm
 * may be in use for --duration, and is given back.
 */
bool seize_without_blocking(const struct tracer *tracer, pid_t tid)
{
	static const struct itimerval patience = {.it_value.tv_usec = 200000};
	static const struct itimerval never;
	static const struct sigaction on_alarm = {.sa_handler = give_up};
	volatile int error = EDEADLK;
	struct itimerval timer;
	struct sigaction action;
	sigset_t alarm;
	sigset_t mask;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	setitimer(ITIMER_REAL, &never, &timer);
	pthread_sigmask(SIG_BLOCK, &alarm, &mask);
	sigaction(SIGALRM, &on_alarm, &action);
	if (!sigsetjmp(gave_up, 1)) {
		setitimer(ITIMER_REAL, &patience, NULL);
		pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
		error = seize(tracer, tid) ? 0 : errno;
		pthread_sigmask(SIG_BLOCK, &alarm, NULL);
	}
	setitimer(ITIMER_REAL, &timer, NULL);
	sigaction(SIGALRM, &action, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	errno = error;
	return !error;
}

static int yama_scope(void)
{
	FILE *setting = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
	int digit = setting ? fgetc(setting) : EOF;

	if (setting)
		fclose(setting);
	return digit == EOF ? 0 : digit - '0';
}

static char *reason_for_denial(const struct proc_status *status, bool attaching)
{
	struct proc_status own = {0};
	int scope = yama_scope();

	if (status->tracer) {
		AUTO_TEXT struct text *name = proc_comm(status->tracer);

		return xasprintf("already traced by %s (%d); end that first",
				 name ? name->data : "another process", status->tracer);
	}
	if (status->state == 'Z')
		return xstrdup("it has exited; pick a running process");
	if (status->pid == getpid())
		return xstrdup("that is iotrace itself; pick another process");
	if (geteuid() != 0 && status->uid != geteuid())
		return xasprintf("it belongs to user %u; run iotrace as that user or as root",
				 status->uid);
	if (scope >= 3)
		return xstrdup(
			"kernel.yama.ptrace_scope is 3, which forbids ptrace until a reboot");
	if (scope == 2 || (scope == 1 && attaching))
		return xasprintf("kernel.yama.ptrace_scope is %d; %shave root run sysctl "
				 "kernel.yama.ptrace_scope=%d",
				 scope, scope == 1 ? "start the program under iotrace, or " : "",
				 scope - 1);
	if (proc_status(getpid(), &own) && own.seccomp_mode)
		return xstrdup(
			"a seccomp profile denies ptrace; in a container, add --cap-add=SYS_PTRACE "
			"or --security-opt seccomp=unconfined");
	return xstrdup(
		"ptrace is not permitted, as the process is not dumpable or a security module "
		"forbids it; run iotrace as root");
}

int seize_explain(const struct tracer *tracer, pid_t tid)
{
	bool attaching = !tracer->options->command;
	const char *verb = attaching ? "attach to" : "trace";
	struct proc_status status;

	if (errno == EDEADLK)
		return fail("cannot %s %d: it is stuck in an exec; try again later", verb, tid);
	if (errno == ESRCH || !proc_status(tid, &status))
		return fail("cannot %s %d: no such process; see ps for the right id", verb, tid);

	AUTO_FREE char *reason = reason_for_denial(&status, attaching);

	return fail("cannot %s %d: %s", verb, tid, reason);
}
