#include "capture/fast/remote.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "capture/fast/patch.h"
#include "capture/proc/await.h"
#include "capture/tracer.h"

#define STOP_PATIENCE (200 * MILLISECOND)

enum { LOWEST_ADDRESS = 0x10000, GAP_REACH = 1 << 30 };

int64_t remote_call(struct task *task, long number, const uint64_t args[6])
{
	struct registers own;

	if (!registers_get(&own, task->tid, ARCH_X86_64))
		return -ESRCH;

	struct registers borrowed = own;

	registers_set_number(&borrowed, (int)number);
	for (size_t i = 0; i < ARRAY_SIZE(task->raw.args); i++)
		registers_set_arg(&borrowed, i, args[i]);
	if (!registers_set(&borrowed, task->tid) ||
	    ptrace(PTRACE_SYSCALL, task->tid, NULL, NULL) < 0)
		return -ESRCH;
	if (await_stop(task->tid) != (SIGTRAP | 0x80) ||
	    !registers_get(&borrowed, task->tid, ARCH_X86_64))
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
