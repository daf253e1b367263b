#include "capture/detached/loss.h"

#include "base/clock.h"
#include "capture/detached/install.h"
#include "capture/detached/region.h"
#include "capture/recorder/drain.h"
#include "capture/recorder/fd_states.h"
#include "capture/stops/lifecycle.h"
#include "tracee/ending.h"

void loss_declare(struct detached_space *space)
{
	const struct task *task = live_thread(space);

	if (!space->control || loss_is_reported(space))
		return;
	/* If this fails too, the first request without an answer closes it. */
	if (task)
		gate_set(task->tid, false);
	space->control->paused_at = to_timespec(clock_now());
	space->control->pause_reason = PAUSE_NOT_SEIZED;
	__atomic_add_fetch(&space->control->doorbell, 1, __ATOMIC_SEQ_CST);
}

void loss_drop_call(struct task *task)
{
	if (task->call && task->call->prev)
		task->call->selected = false;
	call_abandon(task);
}

/* The last thread takes the process and the space with it. */
static void end_detached(struct detached_space *space, const int *status)
{
	struct task *next;

	for (struct task *task = space->process ? space->process->threads : NULL; task;
	     task = next) {
		next = task->next;
		if (task_is_detached(task) && status)
			on_task_gone(task, *status);
		else if (task_is_detached(task))
			lifecycle_forget(task);
	}
}

void loss_forget_detached(struct detached_space *space)
{
	end_detached(space, NULL);
}

static void report_pause(const struct detached_space *space, const struct task *task)
{
	struct tracer *tracer = task->tracer;
	uint32_t reason = space->control->pause_reason;
	struct timespec at = space->control->paused_at;
	/* The process may have overwritten it, or be in a time namespace. */
	bool is_plausible = at.tv_sec >= tracer->pipeline.emitter.start / SECOND &&
			    at.tv_sec <= tracer->now / SECOND && (uint64_t)at.tv_nsec < SECOND;

	tracer_emit_gap(
		tracer, task,
		(struct gap_event){
			GAP_UNTRACED,
			reason == PAUSE_NO_ANSWER
				? "the process ran on unrecorded, since iotrace did not keep up"
			: reason == PAUSE_NOT_SEIZED
				? "the process ran on unrecorded, since it could not be seized"
				: "the process ran on unrecorded, after a state that the recorder "
				  "cannot run in",
			NONE,
			is_plausible
				? MAX(tracer->now - at.tv_sec * SECOND - at.tv_nsec, (int64_t)0)
				: NONE});
}

void loss_recover(struct detached_space *space)
{
	struct tracer *tracer = space->engine->tracer;
	struct task *threads = space->process ? space->process->threads : NULL;
	pid_t pid = space->pid;

	drain(space->engine->recorder);
	for (struct task *task = threads; task; task = task->next) {
		if (!task->in_syscall && !task->shield)
			loss_drop_call(task);
		/* One gap stands for all that it has missed. */
		task->detached->audited_at = 0;
	}
	if (threads) {
		const struct share *share = recorder_space_of(threads)->share;

		report_pause(space, threads);
		if (share->readers)
			fd_states_forget(share->readers);
	}
	model_all_names_changed(&tracer->pipeline.model);
	region_drop(space);
	space->is_planned = space->is_complete = false;
	if (loss_check_death(space))
		return;
	loss_forget_detached(space);
	detached_of(tracer)->on_lost(tracer->session, pid);
}

bool loss_check_death(struct detached_space *space)
{
	const struct task *task = space->process ? space->process->threads : NULL;
	int status = space->fatal_status;

	while (task && !task_is_detached(task))
		task = task->next;
	if (!task || !ending_has_come(space->pidfd))
		return false;
	if (loss_is_reported(space))
		report_pause(space, task);
	drain(space->engine->recorder);

	bool is_known = status || ending_status(space->pidfd, space->pid, &status);

	if (!is_known)
		tracer_emit_gap(
			task->tracer, task,
			(struct gap_event){GAP_OTHER,
					   "the process has ended, and the kernel no longer "
					   "says how",
					   NONE, NONE});
	tracer_note_events(task->tracer);
	end_detached(space, is_known ? &status : NULL);
	return true;
}

void loss_check_threads(struct detached_space *space)
{
	struct task *task;
	struct task *next;

	drain(space->engine->recorder);
	DL_FOREACH_SAFE (space->process->threads, task, next) {
		if (!task_is_detached(task) || task->prev == task ||
		    tgkill(space->pid, task->tid, 0) == 0 || errno != ESRCH ||
		    ending_has_come(space->pidfd))
			continue;
		tracer_emit_gap(
			task->tracer, task,
			(struct gap_event){GAP_OTHER, "the thread has ended unseen", NONE, NONE});
		lifecycle_forget(task);
	}
}
