#include "capture/stops/unread.h"

void resume_unread(struct task *task, int signal)
{
	if (ptrace_task_was_killed())
		return;
	if (task_is_reported(task))
		tracer_emit_gap(task->tracer, task,
				(struct gap_event){GAP_UNTRACED,
						   "a stop that ptrace would not describe", NONE,
						   NONE});
	task_resume(task, signal);
}
