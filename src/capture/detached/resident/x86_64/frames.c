#include "capture/detached/resident/frames.h"

enum { LAHF_FLAGS = 0xd5, TRAP_FLAG = 0x100, OVERFLOW_FLAG = 0x800 };
/* In the floating-point state. */
enum { FIRST_VECTOR_AT = 160, VECTOR_SIZE = 16 };

static void set_ip(uint64_t *registers, uint64_t ip)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	registers[REG_RIP] = ip;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

struct lane *own_lane(void)
{
	struct lane *lane;

	__asm__ volatile("mov %%gs:%c1, %0" : "=r"(lane) : "i"(LANE_SELF));
	return lane;
}

/* Other code may have been mapped there since. The thread must be on the edit's page. */
static bool is_in_force(const struct code_edit *edit)
{
	for (size_t i = 0; i < edit->size; i++)
		if (((const uint8_t *)edit->address)[i] != edit->after[i])
			return false;
	return edit->size;
}

/* The place in the program's own code for an address in a stub, if one leads back to the stub. */
static uint64_t leave_stub(uint64_t ip)
{
	for (const struct journal_site *entry = JOURNAL->sites;
	     entry < JOURNAL->sites + JOURNAL->site_count; entry++) {
		const struct patch_site *site = &entry->patch;

		/* A thread that ptrace has held may be past the site's jump. */
		if (ip - site->lead.from - 1 < site->lead.size && is_in_force(&site->edits[1]))
			ip += site->lead.to - site->lead.from;
		if (ip == site->stub + STUB_DONE)
			return site->ip;
		if (ip - site->stub - STUB_CALL <= STUB_FALLBACK - STUB_CALL ||
		    (ip == site->hop && is_in_force(&site->edits[0])))
			return entry->restart - site->stub < STUB_SIZE ? pinned(entry->restart)
								       : entry->restart;
		if (ip - site->lead.to < site->lead.size)
			return ip == site->lead.to ? site->lead.from : pinned(ip);
		if (site->neighbour.size && ip - site->neighbour.to <= site->neighbour.size)
			return site->neighbour.from + (ip - site->neighbour.to);
	}
	return ip;
}

/* Back to the stub: before its call if that has not run or is to restart, else after it. */
static void leave_lane(uint64_t *registers, struct lane *lane)
{
	static const uint8_t args[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
	static const uint8_t saved[] = {REG_RBP, REG_RBX, REG_R12, REG_R13, REG_R14, REG_R15};
	uint64_t flags = mailbox_of(lane)->flags;
	bool has_run = lane->phase == PHASE_AFTER ||
		       (lane->phase == PHASE_CALL &&
			registers[REG_RIP] >= RECORDER_BASE + IMAGE_AFTER_CALL);

	for (size_t i = 0; i < 6; i++) {
		registers[args[i]] = lane->args[i];
		registers[saved[i]] = lane->saved[i];
	}
	registers[REG_RSP] = lane->sp;
	if (lane->phase != PHASE_SAVING)
		registers[REG_EFL] =
			(registers[REG_EFL] & ~(uint64_t)(LAHF_FLAGS | OVERFLOW_FLAG)) |
			(flags >> 8 & LAHF_FLAGS) | (flags & 1 ? OVERFLOW_FLAG : 0);
	/* In that phase the kernel has left the result there, or the number to restart with. */
	if (lane->phase != PHASE_CALL)
		registers[REG_RAX] = has_run ? (uint64_t)lane->result : lane->number;
	set_ip(registers, lane->fallback + (has_run ? STUB_DONE - STUB_FALLBACK : 0));
	lane->phase = PHASE_OUTSIDE;
}

void start_handler(struct signal_frame *frame, struct delivery delivery)
{
	uint64_t *registers = frame->registers;

	registers[REG_RSP] = (uint64_t)delivery.frame;
	registers[REG_RDI] = (uint64_t)delivery.frame->info.si_signo;
	registers[REG_RSI] = (uint64_t)&delivery.frame->info;
	registers[REG_RDX] = (uint64_t)&delivery.frame->flags;
	registers[REG_RAX] = 0;
	if (delivery.handler - RECORDER_BASE < IMAGE_SIZE)
		pinned(delivery.handler);
	set_ip(registers, delivery.handler);
}

bool take_out(struct signal_frame *frame)
{
	uint64_t *registers = frame->registers;
	uint64_t ip = registers[REG_RIP];
	bool was_in_lane = false;

	if (is_between(ip, wrapper_unblocked, wrapper_end)) {
		start_handler(frame, (struct delivery){(struct signal_frame *)registers[REG_RBX],
						       registers[REG_R12]});
		return false;
	}
	if (stays_under_handler(ip))
		return false;
	if (ip - RECORDER_BASE < IMAGE_SIZE) {
		bool is_past = ip >= RECORDER_BASE + IMAGE_RESTART + SYSCALL_SIZE &&
			       ip < (uint64_t)recorder_entry;

		was_in_lane = ip >= (uint64_t)in_lane && own_lane()->phase != PHASE_OUTSIDE;
		if (was_in_lane)
			leave_lane(registers, own_lane());
		else
			set_ip(registers,
			       registers[REG_R11] + (is_past ? STUB_DONE - STUB_FALLBACK : 0));
	}

	uint64_t place = leave_stub(registers[REG_RIP]);

	/* A thread that traps after each instruction would never get past the site's jump. */
	if (place != ip && registers[REG_EFL] & TRAP_FLAG) {
		close_gate(PAUSE_UNUSUAL_STATE);
		place = pinned(registers[REG_RIP]);
	}
	set_ip(registers, place);
	return was_in_lane;
}

/* From wrapper_noted on, the wrapper has its frame in %xmm0 and its thunk in %xmm1. */
static bool has_notes(const struct signal_frame *frame)
{
	return is_between(frame_ip(frame), wrapper_noted, wrapper_unblocked) ||
	       is_between(frame_ip(frame), signals_code, signals_end);
}

static uint64_t note_in(const struct signal_frame *frame, size_t vector_register)
{
	return *(const uint64_t *)(frame->float_state + FIRST_VECTOR_AT +
				   vector_register * VECTOR_SIZE);
}

struct signal_frame *earlier_frame(const struct signal_frame *frame)
{
	const uint64_t *registers = frame->registers;

	if (has_notes(frame))
		return (struct signal_frame *)note_in(frame, 0);
	if (is_between(registers[REG_RIP], wrapper_checked, wrapper_noted) ||
	    (is_between(registers[REG_RIP], thunks, wrapper_checked) &&
	     registers[REG_RDX] == registers[REG_RSP] + sizeof(frame->restorer)))
		return (struct signal_frame *)registers[REG_RSP];
	return NULL;
}

uint32_t earlier_thunk(const struct signal_frame *frame)
{
	uint64_t ip = frame_ip(frame);

	if (has_notes(frame))
		return (uint32_t)note_in(frame, 1);
	return ip < (uint64_t)wrapper ? (uint32_t)(ip - (uint64_t)thunks) / THUNK_SIZE
				      : (uint32_t)frame->registers[REG_R8];
}

bool frame_will_restart(const struct signal_frame *frame)
{
	return frame_ip(frame) == RECORDER_BASE + IMAGE_AFTER_CALL - SYSCALL_SIZE &&
	       frame->registers[REG_RCX] == RECORDER_BASE + IMAGE_AFTER_CALL;
}

void frame_note_move(struct signal_frame *frame, struct frame_move move)
{
	frame->float_state = moved(move, frame->float_state);
}
