#include "capture/detached/threads.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/detached/audit.h"
#include "capture/detached/install.h"
#include "capture/detached/move.h"
#include "capture/detached/region.h"
#include "capture/recorder/lanes.h"
#include "capture/stops/shield.h"
#include "tracee/injection.h"

#define LONG_WAIT (100 * MILLISECOND)
#define WAIT_SLACK (30 * MILLISECOND)

bool thread_seize(struct task *task)
{
	if (task_is_detached(task))
		move_before_seize(task);
	if (task_is_detached(task) && !ptrace_seize(task->tid, false))
		return false;
	if (task->detached)
		task->detached->is_detached = false;
	return true;
}

bool thread_interrupt(struct task *task)
{
	if (!thread_seize(task))
		return false;
	if (!task->detached->is_interrupted)
		task_interrupt(task);
	task->detached->is_interrupted = true;
	return true;
}

/* An injection lies at the end of a page. */
static bool is_our_code(pid_t tid, uint64_t ip)
{
	uint64_t spare = (ip | (PAGE_BYTES - 1)) + 1 - INJECTION_SIZE;

	return ip - RECORDER_BASE < IMAGE_SIZE || (ip >= spare && injection_is_at(tid, spare));
}

static enum stop_place place_of(const struct task *task, int status)
{
	if (status >> 16 == PTRACE_EVENT_STOP)
		return AT_INTERRUPT;
	return WSTOPSIG(status) == SYSCALL_STOP_SIGNAL && task->in_syscall ? AT_CALL_EXIT
									   : AT_OTHER_STOP;
}

bool thread_bring_out(struct task *task, int status, int64_t *result)
{
	const struct detached_space *space = detached_space_of(task);
	struct registers registers = {0};

	task->detached->place = place_of(task, status);
	if ((space->journal.image != IMAGE_PRESENT && task->detached->place != AT_INTERRUPT &&
	     !space->freeze_began && !task->detached->goes_round &&
	     !task->detached->knows_restart) ||
	    !registers_get(&registers, task->tid, ARCH_NATIVE))
		return false;

	bool was_at_call = space->journal.image == IMAGE_PRESENT && move_out(task, &registers);

	if (is_our_code(task->tid, registers_ip(&registers)))
		task->detached->place = IN_OUR_CODE;
	move_note_stop(task, &registers, status);
	*result = registers_result(&registers);
	return was_at_call;
}

/*
 * Left to the kernel, a wait starts over with its whole timeout. So the thread stays seized, unless
 * that is long and hardly any of it has passed. One wait must not be put off again and again.
 */
static bool can_leave_wait(const struct task *task, int64_t *end)
{
	const int64_t now = task->tracer->now;
	int64_t began;
	int64_t timeout;

	*end = task->detached->left_wait_ends;
	if (!shield_has_deadline(task, &began, &timeout))
		return true;
	if (timeout < LONG_WAIT || now - began > MAX(timeout / 100, WAIT_SLACK) || now < *end)
		return false;
	*end = now + MIN(timeout, INT64_MAX / 2) + WAIT_SLACK;
	return true;
}

static bool can_detach(const struct task *task)
{
	const struct detached_task *own = task->detached;

	return (own->place == AT_INTERRUPT || own->place == AT_CALL_EXIT) && !own->owes_call &&
	       task_is_reported(task) && !task_is_exiting(task) && !task->in_syscall &&
	       !task->awaits_frame && !task->own_filter && !shield_holds_registers(task);
}

/* The process maps only as many lanes as it needs, since they count against its limits. */
static bool give_lane(struct detached_space *space, struct task *task)
{
	const struct share *share = recorder_space_of(task)->share;

	if (share_is_full(share) && !space->is_region_fixed) {
		if (task->detached->place != AT_INTERRUPT)
			thread_interrupt(task);
		else if (move_can_lend(task))
			install_more_lanes(space, task);
	}
	reader_add(space->engine->recorder, task);
	region_note_lane(space, share);
	return reader_of(task);
}

bool thread_detach(struct task *task)
{
	struct detached_space *space = detached_space_of(task);
	int64_t wait_ends;

	if (!can_detach(task) || !can_leave_wait(task, &wait_ends))
		return false;
	if ((!reader_of(task) && !give_lane(space, task)) || !move_can_detach(task))
		return false;
	shield_leave_to_kernel(task);
	task->detached->left_wait_ends = wait_ends;
	if (!move_in(task))
		return false;

	struct mailbox *mailbox = mailbox_of(reader_of(task)->lane);

	*mailbox = (struct mailbox){.is_detached = true};
	audit_begin(task);
	if (!ptrace_detach(task->tid, 0))
		return false;
	task->phase = TASK_RUNNING;
	task->row = NULL;
	task->detached->is_detached = true;
	task->detached->is_interrupted = false;
	return true;
}
