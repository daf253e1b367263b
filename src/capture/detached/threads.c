#include "capture/detached/threads.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "capture/detached/audit.h"
#include "capture/recorder/lanes.h"
#include "capture/stops/shield.h"
#include "tracee/injection.h"
#include "tracee/memory.h"

#define AFTER_CALL (RECORDER_BASE + IMAGE_AFTER_CALL)
#define AFTER_RESTART (RECORDER_BASE + IMAGE_RESTART + SYSCALL_SIZE)

bool thread_seize(struct task *task)
{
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

void thread_unbind(const struct task *task)
{
	ptrace_set_gs_base(task->tid, RECORDER_BASE);
}

/* The lane may be that of a tracer that was killed, so it is read from the process. */
static void leave_image(const struct task *task, struct user_regs_struct *user)
{
	const uint64_t past = STUB_DONE - STUB_FALLBACK;

	if (user->rip == AFTER_RESTART)
		user->rip = user->r11 + past;
	if (user->rip != AFTER_CALL)
		return;

	uint64_t fallback =
		memory_read_word(task->tid, user->gs_base + LANE_FALLBACK, sizeof(uint64_t));

	if (fallback)
		user->rip = fallback + past;
}

static bool is_our_code(const struct detached_space *space, uint64_t ip)
{
	return ip - RECORDER_BASE < IMAGE_SIZE ||
	       (space->spare_code && ip - space->spare_code < INJECTION_SIZE);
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
	struct registers registers;
	struct user_regs_struct *user = &registers.user;
	struct code_place place;

	task->detached->place = place_of(task, status);
	if ((space->journal.image != IMAGE_PRESENT && task->detached->place != AT_INTERRUPT) ||
	    !registers_get(&registers, task->tid, ARCH_X86_64))
		return false;

	uint64_t ip = user->rip;

	if (space->journal.image == IMAGE_PRESENT) {
		leave_image(task, user);
		if (patches_locate(&space->journal.patches, task->tid, user->rip, &place))
			user->rip = place.ip;
	}
	if (user->rip != ip) {
		/* As after a real system call, which lets the kernel return the quick way. */
		if (user->rcx == ip)
			user->rcx = user->rip;
		registers_set(&registers, task->tid);
	}
	if (ip == AFTER_CALL && user->rip != ip && reader_of(task))
		reader_of(task)->lane->phase = PHASE_OUTSIDE;
	if (is_our_code(space, user->rip))
		task->detached->place = IN_OUR_CODE;
	*result = (int64_t)user->rax;
	return ip == AFTER_CALL;
}

/* The way on must lead through the stub, though the thread may be past its site's jump. */
static void enter_stub(const struct patches *patches, struct user_regs_struct *user)
{
	bool restarts = (int64_t)user->orig_rax >= 0 && is_restart((int64_t)user->rax);

	for (const struct patch_site *site = patches->sites;
	     site < patches->sites + patches->site_count; site++) {
		if (!site->edits[1].size)
			continue;
		if (restarts && user->rip == site->ip) {
			user->r11 = site->stub + STUB_FALLBACK;
			user->rip = AFTER_RESTART;
		} else if (!restarts && user->rip - site->lead.from - 1 < site->lead.size) {
			user->rip += site->lead.to - site->lead.from;
		}
	}
}

static bool can_detach(const struct task *task)
{
	const struct detached_task *own = task->detached;

	return (own->place == AT_INTERRUPT || own->place == AT_CALL_EXIT) && !own->owes_call &&
	       task_is_reported(task) && !task_is_exiting(task) && !task->in_syscall &&
	       !task->awaits_frame && !task->own_filter && !shield_holds_registers(task) &&
	       !shield_has_deadline(task);
}

bool thread_detach(struct task *task)
{
	struct detached_space *space = detached_space_of(task);
	struct registers registers;

	if (!can_detach(task))
		return false;
	if (!reader_of(task))
		reader_add(space->engine->recorder, task);
	if (!reader_of(task))
		return false;
	shield_leave_to_kernel(task);
	if (!registers_get(&registers, task->tid, ARCH_X86_64))
		return false;
	enter_stub(&space->journal.patches, &registers.user);
	registers.user.gs_base = lane_address(reader_of(task));
	if (!registers_set(&registers, task->tid))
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
	task->detached->thread_pointer = registers.user.fs_base;
	return true;
}
