#include "capture/fast/remote.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/fast/patch.h"
#include "capture/proc/proc.h"
#include "capture/tracer.h"

#define STOP_PATIENCE (200 * MILLISECOND)

enum { LOWEST_ADDRESS = 0x10000, GAP_REACH = 1 << 30, QUICK_LOOKS = 100 };

static bool is_dead(pid_t tid)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *status = proc_read(&buffer, tid, "status");
	const char *state = status ? proc_field(status, "State") : NULL;

	return !state || *state == 'Z' || *state == 'X';
}

/*
 * Any other stop than the call's exit means that the task is dying: the loop's business.
 * This must not block. The task may have been killed just before we resumed it, from its
 * last stop, and a dead leader reports nothing until we have served its threads.
 */
static bool await_exit_stop(pid_t tid)
{
	for (unsigned looks = 0;; looks++) {
		siginfo_t info = {0};

		if (waitid(P_PID, (id_t)tid, &info,
			   WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) < 0)
			return false;
		if (info.si_pid)
			return info.si_code == CLD_TRAPPED && info.si_status == (SIGTRAP | 0x80);
		if (looks < QUICK_LOOKS)
			sched_yield();
		else if (is_dead(tid))
			return false;
		else
			usleep(100);
	}
}

int64_t remote_call(struct task *task, long number, const uint64_t args[6])
{
	struct registers own;
	siginfo_t info = {0};

	if (!registers_get(&own, task->tid, ARCH_X86_64))
		return -ESRCH;

	struct registers borrowed = own;

	registers_set_number(&borrowed, (int)number);
	for (size_t i = 0; i < ARRAY_SIZE(task->raw.args); i++)
		registers_set_arg(&borrowed, i, args[i]);
	if (!registers_set(&borrowed, task->tid) ||
	    ptrace(PTRACE_SYSCALL, task->tid, NULL, NULL) < 0)
		return -ESRCH;
	/* Without WEXITED, this cannot take the news of a death from the loop. */
	if (!await_exit_stop(task->tid) ||
	    waitid(P_PID, (id_t)task->tid, &info, WSTOPPED | WNOHANG | __WALL) < 0 ||
	    !info.si_pid || !registers_get(&borrowed, task->tid, ARCH_X86_64))
		return -ESRCH;
	registers_rerun(&own, &task->raw);
	return registers_set(&own, task->tid) ? registers_result(&borrowed) : -ESRCH;
}

static bool cannot_run(const struct task *thread)
{
	return thread->in_syscall || thread->is_new || thread->listening || thread->exiting ||
	       thread->stop_deferred || waiter_has_stop(&thread->tracer->waiter, thread->tid);
}

void remote_stop_others(struct task *task)
{
	int64_t limit = clock_now() + STOP_PATIENCE;

	for (struct task *thread = task->process->threads; thread; thread = thread->next)
		if (thread != task && !cannot_run(thread))
			task_interrupt(thread);
	for (const struct task *thread = task->process->threads; thread; thread = thread->next) {
		while (thread != task && !cannot_run(thread) && clock_now() < limit)
			sched_yield();
	}
}

/* A line reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
bool remote_find_code(const char *maps, uint64_t address, struct code_range *range)
{
	uint64_t previous_end = LOWEST_ADDRESS;

	*range = (struct code_range){0};
	for (const char *line = maps; *line; line = strchrnul(line, '\n'), line += *line != '\0') {
		char *next;

		range->start = strtoull(line, &next, 16);
		range->end = strtoull(next + 1, &next, 16);
		if (range->start > address)
			return false;
		if (range->start >= previous_end + ARENA_SIZE && address - range->start < GAP_REACH)
			range->gap = range->start - ARENA_SIZE;
		if (address < range->end)
			return strncmp(next, " r-xp ", strlen(" r-xp ")) == 0 &&
			       memchr(next, '/', strcspn(next, "\n"));
		previous_end = range->end;
	}
	return false;
}
