/*
 * A thread finds its lane by its id, so it needs no register of ours.
 *
 * When a call is to restart, the kernel puts the thread back at the instruction before it reports
 * a stop. It remembers by itself whether a handler turns that into EINTR, and whether the call
 * goes on through restart_syscall; and it forgets both if the thread is moved. So a thread that has
 * to be moved from such an instruction "goes round": it enters the call again, is moved to its site
 * at that entry, and is interrupted once more. The exit stop on that way also shows the restart
 * code, which an injection needs.
 */
#include "capture/detached/move.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "capture/detached/resident/aarch64/way_out.h"
#include "capture/stops/leaving.h"
#include "tracee/aarch64.h"
#include "tracee/injection.h"
#include "tracee/memory.h"
#include "tracee/proc.h"
#include "tracee/ptrace.h"

#define AFTER_CALL (RECORDER_BASE + IMAGE_AFTER_CALL)

/* The site whose stub holds `ip`, or NULL. */
static const struct patch_site *site_around(const struct task *task, uint64_t ip)
{
	const struct patches *patches = &detached_space_of(task)->journal.patches;

	for (size_t i = 0; i < patches->site_count; i++)
		if (ip - patches->sites[i].stub <= WAY_END)
			return &patches->sites[i];
	return NULL;
}

static bool is_patched(const struct task *task, uint64_t ip)
{
	return patches_within(&detached_space_of(task)->journal.patches, ip, 1);
}

static bool is_our_call(const struct task *task, uint64_t ip)
{
	const struct patch_site *site = site_around(task, ip);

	return site ? ip == site->stub + STUB_FALLBACK : ip == AFTER_CALL - SYSCALL_SIZE;
}

static bool is_programs_call(const struct task *task, uint64_t ip)
{
	return is_patched(task, ip) ||
	       memory_read_word(task->tid, ip, SYSCALL_SIZE) == AARCH64_SVC_0;
}

static void leave_stub(const struct task *task, struct user_regs_struct *user,
		       const struct patch_site *site)
{
	uint64_t at = user->pc - site->stub;
	uint64_t spill[4];

	if (has_spilled(at) && memory_read_word(task->tid, site->stub, SYSCALL_SIZE) == SPILLS &&
	    memory_read(task->tid, user->sp, spill, sizeof(spill)) == sizeof(spill))
		unspill(user, spill);
	go_to_site(user, site);
}

static bool is_entry_stop(const struct task *task)
{
	struct call_stop stop;

	return ptrace_call_stop(task->tid, false, &stop) && stop.kind == CALL_STOP_ENTRY;
}

bool move_out(struct task *task, struct registers *registers)
{
	struct user_regs_struct *user = &registers->user;
	uint64_t ip = user->pc;
	/* A seized thread needs no lane, so its gettid becomes the program's call. */
	bool seeks_lane = ip == RECORDER_BASE + IMAGE_AFTER_GETTID && is_entry_stop(task);

	/* The shield must not take that instruction for the program's. */
	if (is_our_call(task, ip)) {
		leaving_settle(task);
		return false;
	}
	if (ip == AFTER_CALL)
		user->pc = user->regs[WAY_BACK] + WAY_RECORDED - WAY_DECLINED;
	else if (is_before_lane(ip))
		leave_lookup(user);

	const struct patch_site *site = site_around(task, user->pc);

	/* The kernel's last call may be one of the recorder's, and must not pass for the program's.
	 */
	if (site ? ip != AFTER_CALL && user->pc > site->stub + STUB_DONE
		 : !task->detached->knows_restart && is_patched(task, ip - SYSCALL_SIZE))
		leaving_settle(task);
	if (!site)
		return false;
	leave_stub(task, user, site);
	if (seeks_lane) {
		user->pc = site->ip;
		registers->number = (int)user->regs[NUMBER_REGISTER];
	}
	registers_set(registers, task->tid);
	if (ip == AFTER_CALL && reader_of(task))
		reader_of(task)->lane->phase = PHASE_OUTSIDE;
	return ip == AFTER_CALL;
}

/* One thread has to be ready for an injection. If the first is not, all are asked next time. */
static bool is_meant_to_lend(const struct task *task)
{
	const struct detached_space *space = detached_space_of(task);

	return space->freeze_began && space->process == task->process &&
	       (space->attempts || task == live_thread(space));
}

/* In a group stop, the way round would deliver a signal before its time. */
static bool can_go_round(const struct task *task, int status)
{
	struct proc_status facts;

	return WSTOPSIG(status) == SIGTRAP || (proc_status(task->tid, &facts) && !facts.pending);
}

static void note_interrupt(struct task *task, uint64_t ip, int status)
{
	struct detached_task *own = task->detached;
	bool is_ours = is_our_call(task, ip);

	own->goes_round = false;
	if (!is_ours && (own->place == IN_OUR_CODE || !is_programs_call(task, ip))) {
		own->knows_restart = own->place != IN_OUR_CODE;
		own->restart_code = 0;
	} else if ((is_ours || (!own->knows_restart && is_meant_to_lend(task))) &&
		   can_go_round(task, status)) {
		own->place = BEFORE_CALL;
		own->goes_round = true;
	} else if (is_ours) {
		own->place = IN_OUR_CODE;
	}
}

void move_note_stop(struct task *task, const struct registers *registers, int status)
{
	struct detached_task *own = task->detached;
	int64_t result = registers_result(registers);

	if (status >> 16 == PTRACE_EVENT_STOP)
		return note_interrupt(task, registers->user.pc, status);
	own->knows_restart = WSTOPSIG(status) == SYSCALL_STOP_SIGNAL && own->place != IN_OUR_CODE;
	own->restart_code = own->place == AT_CALL_EXIT && is_restart(result) ? result : 0;
}

bool move_needs_interrupt(struct task *task)
{
	const struct detached_space *space = detached_space_of(task);
	struct detached_task *own = task->detached;

	/* Such a task's calls do not stop, unless it is settled. */
	if (own->goes_round && !task_is_modelled(task))
		leaving_settle(task);
	if (!own->goes_round && (!task_is_modelled(task) ||
				 (space->journal.image != IMAGE_PRESENT && !space->freeze_began)))
		own->knows_restart = false;
	return own->goes_round && (own->place == AT_OTHER_STOP || own->place == AT_CALL_EXIT) &&
	       !task_is_exiting(task);
}

/* Our calls would cost a thread in the midst of a computation its SVE registers. */
bool move_can_lend(const struct task *task)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	struct registers registers;

	return registers_get(&registers, task->tid, ARCH_AARCH64) &&
	       (is_programs_call(task, registers.user.pc)
			? task->detached->knows_restart
			: registers.user.pc == task->raw.ip ||
				  !aarch64_has_wide_vectors(task->tid)) &&
	       mappings_read(&mappings, task->tid) &&
	       injection_find_room(task->tid, &mappings, registers.user.pc);
}

/* See leaving.h. Only a thread that has run a handler can be returning from one. */
void move_before_seize(struct task *task)
{
	task->settled = false;
	if (reader_of(task) && mailbox_of(reader_of(task)->lane)->signal.ip)
		leaving_attach(task);
}

/* Only at an exit stop can a wait that the shield holds be left to the kernel. */
bool move_can_detach(struct task *task)
{
	bool must_go_round = task->shield && task->detached->place == AT_INTERRUPT;

	task->detached->goes_round |= must_go_round;
	return !must_go_round;
}

bool move_in(struct task *task)
{
	struct detached_task *own = task->detached;

	own->goes_round = own->knows_restart = false;
	own->restart_code = 0;
	if (task->tracer->options->stacks) {
		own->thread_pointer = aarch64_thread_pointer(task->tid);
		registers_signature_mask(task->tid);
	}
	return true;
}

/* Such a call is made again from the very instruction that is patched. */
bool move_frames_in(const struct task *task UNUSED)
{
	return true;
}

const char *move_thread_obstacle(const struct task *task)
{
	return aarch64_has_control_stack(task->tid) ? "it has a guarded control stack" : NULL;
}

void move_unbind(const struct task *task UNUSED)
{
}

/* In another pid namespace, it may have the id of a thread here. */
bool move_finds_others_lane(const struct task *child)
{
	const struct share *share = recorder_space_of(child)->share;
	struct proc_status status;

	return share && proc_status(child->tid, &status) &&
	       (uint32_t)share->region->lane_slots[status.own_tid % LANE_SLOTS] ==
		       (uint32_t)status.own_tid;
}

void move_clean(const struct task *task UNUSED)
{
}

void move_lend_registers(const struct task *task, const struct lane *lane)
{
	struct user_regs_struct user = {.pc = task->raw.ip};

	lane_load_registers(&user, lane);
	aarch64_stand_in(task->tid, &user, task->detached->thread_pointer);
}

void move_end_lending(void)
{
	aarch64_stand_in(0, NULL, 0);
}
