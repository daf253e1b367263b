/* A thread finds its lane through %gs. */
#include "capture/detached/move.h"

#include "capture/detached/resident/x86_64/kernel.h"
#include "capture/recorder/lanes.h"
#include "tracee/memory.h"
#include "tracee/x86_64.h"

#define AFTER_CALL (RECORDER_BASE + IMAGE_AFTER_CALL)
#define AFTER_RESTART (RECORDER_BASE + IMAGE_RESTART + SYSCALL_SIZE)

enum { USER_CODE_SEGMENT = 0x33, HANDLER_DEPTH = 128 * 1024 };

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

bool move_out(struct task *task, struct registers *registers)
{
	struct user_regs_struct *user = &registers->user;
	uint64_t ip = user->rip;
	struct code_place place;

	leave_image(task, user);
	if (patches_locate(&detached_space_of(task)->journal.patches, task->tid, user->rip, &place))
		user->rip = place.ip;
	if (user->rip != ip) {
		/* As after a real system call, which lets the kernel return the quick way. */
		if (user->rcx == ip)
			user->rcx = user->rip;
		registers_set(registers, task->tid);
	}
	if (ip == AFTER_CALL && user->rip != ip && reader_of(task))
		reader_of(task)->lane->phase = PHASE_OUTSIDE;
	return ip == AFTER_CALL;
}

/* The registers say all that the kernel goes by, at every stop. */
void move_note_stop(struct task *task UNUSED, const struct registers *registers UNUSED,
		    int status UNUSED)
{
}

bool move_needs_interrupt(struct task *task UNUSED)
{
	return false;
}

bool move_can_lend(const struct task *task UNUSED)
{
	return true;
}

void move_before_seize(struct task *task UNUSED)
{
}

bool move_can_detach(struct task *task UNUSED)
{
	return true;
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

bool move_in(struct task *task)
{
	struct registers registers;

	if (!registers_get(&registers, task->tid, ARCH_X86_64))
		return false;
	enter_stub(&detached_space_of(task)->journal.patches, &registers.user);
	registers.user.gs_base = lane_address(reader_of(task));
	task->detached->thread_pointer = registers.user.fs_base;
	return registers_set(&registers, task->tid);
}

/* The pointer to the floating-point state, which lies just above, makes the test a strong one. */
static bool is_signal_frame(const struct signal_frame *frame, uint64_t address)
{
	return (uint16_t)frame->registers[REG_CSGSFS] == USER_CODE_SEGMENT &&
	       frame->float_state - (address + sizeof(*frame)) < 2 * (uint64_t)FRAME_ALIGNMENT;
}

/* For an address that is past a site's jump, the same place on the way through the stub; else 0. */
static uint64_t way_through_stub(const struct journal_copy *journal, uint64_t ip)
{
	for (size_t i = 0; i < journal->patches.site_count; i++) {
		const struct patch_site *site = &journal->entries[i].patch;

		if (site->edits[1].size && ip - site->lead.from - 1 < site->lead.size)
			return ip == site->ip - SYSCALL_SIZE
				       ? journal->entries[i].restart
				       : ip + (site->lead.to - site->lead.from);
	}
	return 0;
}

bool move_frames_in(const struct task *task)
{
	const struct journal_copy *journal = &detached_space_of(task)->journal;
	AUTO_FREE uint8_t *stack = xmalloc(HANDLER_DEPTH);
	struct registers registers;
	bool avoids_stubs = true;

	if (!registers_get(&registers, task->tid, ARCH_X86_64))
		return true;

	uint64_t bottom = registers.user.rsp / sizeof(uint64_t) * sizeof(uint64_t);
	size_t size = memory_read(task->tid, bottom, stack, HANDLER_DEPTH);

	for (size_t at = 0; at + sizeof(struct signal_frame) <= size; at += sizeof(uint64_t)) {
		const struct signal_frame *frame = (const struct signal_frame *)(stack + at);
		uint64_t slot = bottom + at + offsetof(struct signal_frame, registers[REG_RIP]);
		uint64_t ip = is_signal_frame(frame, bottom + at)
				      ? way_through_stub(journal, frame_ip(frame))
				      : 0;

		if (ip && memory_write(task->tid, slot, &ip, sizeof(ip)) &&
		    patches_arena_at(&journal->patches, ip))
			avoids_stubs = false;
	}
	return avoids_stubs;
}

static bool is_our_gs(uint64_t base)
{
	return base >= RECORDER_BASE && base < CONTROL_BASE;
}

const char *move_thread_obstacle(const struct task *task)
{
	uint64_t base;

	return ptrace_get_gs_base(task->tid, &base) && base && !is_our_gs(base) ? "it uses %gs"
										: NULL;
}

void move_unbind(const struct task *task)
{
	ptrace_set_gs_base(task->tid, RECORDER_BASE);
}

bool move_finds_others_lane(const struct task *child UNUSED)
{
	return false;
}

void move_clean(const struct task *task)
{
	uint64_t base;

	if (ptrace_get_gs_base(task->tid, &base) && is_our_gs(base))
		ptrace_set_gs_base(task->tid, 0);
}

void move_lend_registers(const struct task *task, const struct lane *lane)
{
	const struct raw_call *raw = &task->raw;

	x86_64_stand_in(task->tid, &(struct user_regs_struct){
					   .rip = raw->ip,
					   .rsp = raw->sp,
					   .orig_rax = raw->number,
					   .rdi = raw->args[0],
					   .rsi = raw->args[1],
					   .rdx = raw->args[2],
					   .r10 = raw->args[3],
					   .r8 = raw->args[4],
					   .r9 = raw->args[5],
					   .rbp = lane->saved[0],
					   .rbx = lane->saved[1],
					   .r12 = lane->saved[2],
					   .r13 = lane->saved[3],
					   .r14 = lane->saved[4],
					   .r15 = lane->saved[5],
					   .fs_base = task->detached->thread_pointer,
				   });
}

void move_end_lending(void)
{
	x86_64_stand_in(0, NULL);
}
