#include "capture/recorder/leave.h"

/* Carry, parity, adjust, zero, sign and overflow: those that the recorder changes. */
enum { ARITHMETIC_FLAGS = 0x8d5 };

bool leave_owns_fault(const struct task *task UNUSED, uint64_t ip)
{
	return is_in_recorder(ip);
}

static void leave_stub(const struct task *task, struct user_regs_struct *user)
{
	struct code_place place;

	if (!patches_locate(&recorder_space_of(task)->patches, task->tid, user->rip, &place))
		return;
	/* As after a real system call, which lets the kernel return the quick way. */
	if (user->rcx == user->rip)
		user->rcx = place.ip;
	user->rip = place.ip;
}

static void load_saved(struct user_regs_struct *user, const struct lane *lane)
{
	user->rdi = lane->args[0];
	user->rsi = lane->args[1];
	user->rdx = lane->args[2];
	user->r10 = lane->args[3];
	user->r8 = lane->args[4];
	user->r9 = lane->args[5];
	user->rsp = lane->sp;
	user->rbp = lane->saved[0];
	user->rbx = lane->saved[1];
	user->r12 = lane->saved[2];
	user->r13 = lane->saved[3];
	user->r14 = lane->saved[4];
	user->r15 = lane->saved[5];
}

/* Moves the thread to its stub. True if the call has run, and %rax has its result. */
static bool leave_recorder(struct lane_reader *reader, struct user_regs_struct *user)
{
	struct lane *lane = reader ? reader->lane : NULL;
	uint64_t phase = lane ? lane->phase : PHASE_OUTSIDE;
	bool has_run = phase == PHASE_AFTER ||
		       (phase == PHASE_CALL && user->rip >= RECORDER_BASE + RECORDER_AFTER_CALL);

	if (!lane || phase == PHASE_OUTSIDE) {
		user->rip = user->r11;
		return false;
	}
	load_saved(user, lane);
	if (phase != PHASE_SAVING)
		user->eflags ^= (user->eflags ^ lane->flags) & ARITHMETIC_FLAGS;
	/* A thread on its way out of the call keeps the number, for a restart at the site. */
	if (phase != PHASE_CALL || !has_run) {
		user->rax = has_run ? (uint64_t)lane->result : lane->number;
		user->orig_rax = UINT64_MAX;
	}
	user->rip = user->rcx = lane->fallback + (has_run ? STUB_DONE - STUB_FALLBACK : 0);
	lane_left(reader, has_run);
	return has_run;
}

struct departure leave(struct task *task, struct registers *registers, bool after_fault)
{
	struct user_regs_struct *user = &registers->user;
	struct lane_reader *reader = reader_of(task);
	struct departure departure = {0};

	if (is_in_recorder(user->rip)) {
		departure.was_recording = reader && reader->lane->phase != PHASE_OUTSIDE;
		departure.has_run = leave_recorder(reader, user);
		departure.result = (int64_t)user->rax;
	}
	if (!after_fault || departure.has_run)
		leave_stub(task, user);
	return departure;
}

bool leave_at_entry(struct task *task, struct raw_call *raw)
{
	struct registers registers;
	struct code_place place;

	if (patches_locate(&recorder_space_of(task)->patches, task->tid, raw->ip, &place) &&
	    place.ip != raw->ip && registers_get(&registers, task->tid, ARCH_X86_64)) {
		leave_stub(task, &registers.user);
		registers_set(&registers, task->tid);
		raw->ip = place.ip;
	}
	return !is_in_recorder(raw->ip);
}

/* A program that single-steps itself must not be told of our jumps, and must get past them. */
bool leave_hides_step(const struct task *task, struct registers *registers, const siginfo_t *info)
{
	struct code_place place;

	if (info->si_signo != SIGTRAP || info->si_code != TRAP_TRACE ||
	    !patches_locate(&recorder_space_of(task)->patches, task->tid, registers->user.rip,
			    &place))
		return false;
	if (!place.after_jump) {
		siginfo_t shown = *info;

		shown.si_addr = (void *)place.ip;
		ptrace_set_siginfo(task->tid, &shown);
		return false;
	}
	registers_set_ip(registers, place.after_jump);
	return registers_set(registers, task->tid);
}

void leave_resuming(struct task *task UNUSED, int signal UNUSED)
{
}
