#include "capture/stops/own_filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "base/error.h"

/* SECCOMP_MODE_STRICT or SECCOMP_MODE_FILTER if the task's call asks for one, else 0. */
static uint32_t seccomp_mode_asked(const struct task *task)
{
	uint32_t first = (uint32_t)task->raw.args[0];

	if (task->row->id == CALL_prctl)
		return first == PR_SET_SECCOMP ? (uint32_t)task->raw.args[1] : 0;
	if (task->row->id != CALL_seccomp)
		return 0;
	return first == SECCOMP_SET_MODE_STRICT	  ? SECCOMP_MODE_STRICT
	       : first == SECCOMP_SET_MODE_FILTER ? SECCOMP_MODE_FILTER
						  : 0;
}

/* Before the call runs, so that no thread gets the filter while it still runs freely. */
void own_filter_entry(struct task *task)
{
	if (!task->tracer->has_filter || seccomp_mode_asked(task) != SECCOMP_MODE_FILTER ||
	    !(task->raw.args[1] & SECCOMP_FILTER_FLAG_TSYNC) || !task->raw.args[2])
		return;
	for (struct task *thread = task->process->threads; thread; thread = thread->next) {
		if (thread != task && task_is_modelled(thread) && !thread->own_filter &&
		    !thread->in_syscall)
			task_interrupt(thread);
		thread->own_filter = true;
	}
}

void own_filter_exit(struct task *task, int64_t result)
{
	uint32_t mode = seccomp_mode_asked(task);

	if (mode == SECCOMP_MODE_FILTER && result >= 0)
		task->own_filter = true;
	/* libseccomp probes for the call with invalid flags. */
	bool probes = task->row->id == CALL_seccomp && task->raw.args[1];

	if (mode == SECCOMP_MODE_STRICT && result == -EINVAL && !probes &&
	    task->tracer->has_filter && tracer_first_time(task->tracer, NOTICE_STRICT))
		notice("process %d cannot enter strict seccomp mode under iotrace's filter; use "
		       "--no-seccomp",
		       task->process->pid);
}
