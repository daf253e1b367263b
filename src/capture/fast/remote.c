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

bool remote_find_code(const struct areas *areas, uint64_t address, struct code_range *range)
{
	const struct area *code = areas_find(areas, address);
	uint64_t previous_end = LOWEST_ADDRESS;

	if (!code || !code->executable || code->writable || code->shared || code->path[0] != '/')
		return false;
	*range = (struct code_range){.start = code->start, .end = code->end};
	for (const struct area *area = areas->items; area <= code; area++) {
		if (area->start >= previous_end + ARENA_SIZE && address - area->start < GAP_REACH)
			range->gap = area->start - ARENA_SIZE;
		previous_end = area->end;
	}
	return true;
}
