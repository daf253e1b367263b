/*
 * A thread that a signal wakes in a call comes to its stop with the restart already set up.
 * The kernel turns that into EINTR later if it must, but only if the thread is still at the same
 * instruction. So one that is found at an `svc` of ours is at its site only during stops, and runs
 * on from that `svc`: to the call's entry or a handler's start, where it stops and is put right.
 */
#include "capture/recorder/leave.h"

#include "capture/recorder/resident/registers_aarch64.h"
#include "capture/stops/leaving.h"
#include "tracee/memory.h"

enum { WAY_BACK = 16, SCRATCH = 17 };

/* The address of the stub that holds `ip`, or 0. */
static uint64_t stub_at(const struct task *task, uint64_t ip, uint64_t *site_ip)
{
	const struct patches *patches = &recorder_space_of(task)->patches;

	for (size_t i = 0; i < patches->site_count; i++) {
		if (ip - patches->sites[i].stub <= STUB_DONE) {
			*site_ip = patches->sites[i].ip;
			return patches->sites[i].stub;
		}
	}
	return 0;
}

bool leave_owns_fault(const struct task *task, uint64_t ip)
{
	uint64_t site_ip;

	return is_in_recorder(ip) || (ip && stub_at(task, ip, &site_ip) == ip);
}

static void unspill(const struct task *task, struct user_regs_struct *user, int64_t offset,
		    size_t first, size_t second)
{
	uint64_t pair[2];

	if (memory_read(task->tid, user->sp + (uint64_t)offset, pair, sizeof(pair)) ==
	    sizeof(pair)) {
		user->regs[first] = pair[0];
		user->regs[second] = pair[1];
	}
}

/* Moves a thread that has no lane in use to its stub. */
static void leave_lookup(const struct task *task, struct user_regs_struct *user)
{
	if (user->pc > RECORDER_BASE + RECORDER_ENTRY && user->pc < RECORDER_BASE + RECORDER_FOUND)
		unspill(task, user, SPILLED_X0_X8, 0, NUMBER_REGISTER);
	user->pc = user->regs[WAY_BACK];
}

/* Likewise, one that has. */
static struct departure leave_lane(struct lane_reader *reader, struct user_regs_struct *user)
{
	const struct lane *lane = reader->lane;
	uint64_t at = user->pc - RECORDER_BASE;
	bool in_call = lane->phase == PHASE_CALL;
	bool has_result = lane->phase == PHASE_AFTER ||
			  (in_call && (at == RECORDER_AFTER_CALL || at >= RECORDER_RETURNED));
	struct departure departure = {true, has_result,
				      in_call ? (int64_t)user->regs[0] : lane->result};

	lane_load_registers(user, lane);
	user->pc = lane->fallback - STUB_FALLBACK + (has_result ? STUB_RECORDED : STUB_DECLINED);
	if (has_result)
		user->regs[0] = (uint64_t)departure.result;
	if (in_call && at == RECORDER_AFTER_CALL - SYSCALL_SIZE)
		departure = (struct departure){true, true, -RESTART_SYS};
	lane_left(reader, departure.has_run);
	return departure;
}

static void leave_stub(struct task *task, struct user_regs_struct *user, bool after_fault)
{
	uint64_t site_ip;
	uint64_t stub = stub_at(task, user->pc, &site_ip);
	uint64_t at = user->pc - stub;
	bool was_recorded = at >= STUB_RECORDED && at < STUB_DECLINED;

	if (!stub)
		return;
	if (at > STUB_CALL && at <= STUB_DECLINED)
		unspill(task, user, SPILLED_X16_X17, WAY_BACK, SCRATCH);
	/* The kernel's last call was one of the recorder's own, which must not be taken for it. */
	if (was_recorded)
		leaving_settle(task);
	if (was_recorded || at == STUB_DONE)
		user->pc = site_ip;
	else
		user->pc = after_fault ? stub + STUB_FALLBACK : site_ip - SYSCALL_SIZE;
}

/* The thread has been let go from an `svc` of ours, and has run no instruction since. */
static void follow_restart(struct task *task, struct registers *registers)
{
	struct moved_restart moved = task->moved;
	uint64_t ip = registers->user.pc;

	if (ip - moved.real <= SYSCALL_SIZE) {
		registers->user.pc = moved.shown + (ip - moved.real);
	} else if (ip != moved.shown) {
		uint64_t slot = registers_signal_return_slot(registers);
		uint64_t past = memory_read_word(task->tid, slot, sizeof(past)) - moved.real;

		if (past <= SYSCALL_SIZE)
			memory_write(task->tid, slot, &(uint64_t){moved.shown + past},
				     sizeof(past));
	}
	if (registers->user.pc != moved.shown)
		task->moved.real = 0;
}

struct departure leave(struct task *task, struct registers *registers, bool after_fault)
{
	struct user_regs_struct *user = &registers->user;
	struct lane_reader *reader = reader_of(task);
	struct departure departure = {0};
	uint64_t ip = user->pc;
	uint64_t site_ip;
	uint64_t stub = stub_at(task, ip, &site_ip);

	if (task->moved.real) {
		follow_restart(task, registers);
		return departure;
	}
	if (is_in_recorder(ip)) {
		registers->number = -1;
		if (reader && reader->lane->phase != PHASE_OUTSIDE)
			departure = leave_lane(reader, user);
		else
			leave_lookup(task, user);
	}
	leave_stub(task, user, after_fault);
	/* Our `br` would else be taken for a branch to the site, which BTI forbids. */
	if (user->pc != ip)
		user->pstate &= ~BRANCH_TYPE_BITS;
	if (departure.has_run ? departure.result == -RESTART_SYS
			      : stub && ip == stub + STUB_FALLBACK)
		task->moved = (struct moved_restart){ip, user->pc};
	return departure;
}

bool leave_at_entry(struct task *task, struct raw_call *raw)
{
	struct moved_restart moved = task->moved;
	bool restarts = moved.real && raw->ip == moved.real + SYSCALL_SIZE;
	/* A task that stops at every call stops at this one too. It becomes the program's call. */
	bool seeks_lane = raw->ip == RECORDER_BASE + RECORDER_AFTER_GETTID;
	uint64_t site_ip = moved.shown + SYSCALL_SIZE;
	struct registers registers;

	task->moved.real = 0;
	if (!restarts && !seeks_lane && !stub_at(task, raw->ip, &site_ip))
		return !is_in_recorder(raw->ip);
	if (!registers_get(&registers, task->tid, ARCH_AARCH64))
		return false;
	if (seeks_lane) {
		leave(task, &registers, false);
		site_ip = registers.user.pc + SYSCALL_SIZE;
		registers.number = (int)registers.user.regs[NUMBER_REGISTER];
		raw->number = (uint32_t)registers.number;
		leaving_entered(task);
	}
	raw->ip = registers.user.pc = site_ip;
	registers_set(&registers, task->tid);
	return true;
}

/* A program cannot step itself here. */
bool leave_hides_step(const struct task *task UNUSED, struct registers *registers UNUSED,
		      const siginfo_t *info UNUSED)
{
	return false;
}

void leave_resuming(struct task *task, int signal)
{
	struct registers registers;

	if (!task->moved.real)
		return;
	/* The tracer may have given the call a result meanwhile. */
	if (!registers_get(&registers, task->tid, ARCH_AARCH64) ||
	    registers.user.pc != task->moved.shown) {
		task->moved.real = 0;
		return;
	}
	registers.user.pc = task->moved.real;
	registers_set(&registers, task->tid);
	leaving_settle(task);
	if (signal)
		task_interrupt(task);
}
