/*
 * Runs before each of the program's signal handlers, with all signals blocked. It does for a
 * detached thread what the tracer does at a signal stop: it takes the thread out of the recorder,
 * by changing the registers in the signal frame. A handler therefore finds the program's own code
 * and stack, and may unwind, cancel, jump away or make calls as it would untraced.
 */
#include <ucontext.h>

#include "capture/detached/resident/requests.h"

#define JOURNAL ((const struct journal *)JOURNAL_BASE)

enum { RED_ZONE = 128, XSAVE_ALIGNMENT = 64 };
enum { LAHF_FLAGS = 0xd5, TRAP_FLAG = 0x100, OVERFLOW_FLAG = 0x800 };

/* The kernel's struct rt_sigframe. The floating-point state lies above it. */
struct signal_frame {
	uint64_t restorer;
	uint64_t flags, link;
	stack_t stack;
	uint64_t registers[NGREG];
	uint64_t float_state, reserved[8];
	uint64_t mask;
	siginfo_t info;
};

/* Returned in two registers. */
struct delivery {
	struct signal_frame *frame;
	uint64_t handler;
};

/* The frames that have moved from a mailbox's stack to the program's. */
struct frame_move {
	uint64_t start, size, distance;
};

/* See entry.S. */
#pragma GCC visibility push(hidden)
extern const char recorder_entry[], in_lane[], thunks[], wrapper[], wrapper_checked[],
	wrapper_blocked[], wrapper_unblocked[], wrapper_end[], no_handler[], actions_start[],
	actions_counted[], actions_uncounted[], actions_code[], actions_end[];
#pragma GCC visibility pop

struct delivery take_signals(struct signal_frame *top, uint32_t thunk);

static bool is_between(uint64_t ip, const char *start, const char *end)
{
	return ip >= (uint64_t)start && ip < (uint64_t)end;
}

/* NULL for a thread that has none. */
static struct lane *own_lane(void)
{
	struct lane *lane;

	__asm__ volatile("mov %%gs:%c1, %0" : "=r"(lane) : "i"(LANE_SELF));
	return lane;
}

static uint64_t pinned(uint64_t ip)
{
	HANDLERS->is_pinned = true;
	return ip;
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
	registers[REG_RIP] = lane->fallback + (has_run ? STUB_DONE - STUB_FALLBACK : 0);
	lane->phase = PHASE_OUTSIDE;
}

static void start_handler(uint64_t *registers, struct delivery delivery)
{
	registers[REG_RIP] = delivery.handler;
	registers[REG_RSP] = (uint64_t)delivery.frame;
	registers[REG_RDI] = (uint64_t)delivery.frame->info.si_signo;
	registers[REG_RSI] = (uint64_t)&delivery.frame->info;
	registers[REG_RDX] = (uint64_t)&delivery.frame->flags;
	registers[REG_RAX] = 0;
	if (delivery.handler - RECORDER_BASE < IMAGE_SIZE)
		pinned(delivery.handler);
}

/* True if the thread was in the midst of a call, of which the tracer may know. */
static bool take_out(uint64_t *registers)
{
	uint64_t ip = registers[REG_RIP];
	bool was_in_lane = false;

	if (is_between(ip, wrapper_unblocked, wrapper_end)) {
		start_handler(registers,
			      (struct delivery){(struct signal_frame *)registers[REG_RBX],
						registers[REG_R12]});
		return false;
	}
	if (is_between(ip, actions_counted, actions_uncounted) ||
	    is_between(ip, actions_code, actions_end))
		return false;
	if (is_between(ip, actions_start, actions_code)) {
		pinned(ip);
		return false;
	}
	if (ip - RECORDER_BASE < IMAGE_SIZE) {
		bool is_past = ip >= RECORDER_BASE + IMAGE_RESTART + SYSCALL_SIZE &&
			       ip < (uint64_t)recorder_entry;

		was_in_lane = ip >= (uint64_t)in_lane && own_lane()->phase != PHASE_OUTSIDE;
		if (was_in_lane)
			leave_lane(registers, own_lane());
		else
			registers[REG_RIP] =
				registers[REG_R11] + (is_past ? STUB_DONE - STUB_FALLBACK : 0);
	}

	uint64_t place = leave_stub(registers[REG_RIP]);

	/* A thread that traps after each instruction would never get past the site's jump. */
	if (place != ip && registers[REG_EFL] & TRAP_FLAG) {
		close_gate(PAUSE_UNUSUAL_STATE);
		place = pinned(registers[REG_RIP]);
	}
	registers[REG_RIP] = place;
	return was_in_lane;
}

/* Whether the signal came before the wrapper of an earlier one had blocked it. */
static bool is_nested(const struct signal_frame *frame)
{
	const uint64_t *registers = frame->registers;

	return is_between(registers[REG_RIP], wrapper_checked, wrapper_blocked) ||
	       (is_between(registers[REG_RIP], thunks, wrapper_checked) &&
		registers[REG_RDX] == registers[REG_RSP] + sizeof(frame->restorer));
}

static struct signal_frame *earlier_frame(const struct signal_frame *frame)
{
	return is_nested(frame) ? (struct signal_frame *)frame->registers[REG_RSP] : NULL;
}

static uint32_t earlier_thunk(const struct signal_frame *frame)
{
	uint64_t ip = frame->registers[REG_RIP];

	return ip < (uint64_t)wrapper ? (uint32_t)(ip - (uint64_t)thunks) / THUNK_SIZE
				      : (uint32_t)frame->registers[REG_R8];
}

/* The frames below `sp` on the mailbox's stack go to where the kernel would have put them. */
static struct frame_move move_frames(struct signal_frame *top, uint64_t sp, uint64_t own_sp)
{
	uint64_t mailbox = (uint64_t)mailbox_of(own_lane());
	const uint64_t size = MAILBOX_END - MAILBOX_DISTANCE;

	while (top && (uint64_t)top - mailbox >= size)
		top = earlier_frame(top);
	if (!top)
		return (struct frame_move){0};

	struct frame_move move = {(uint64_t)top, sp - RED_ZONE - (uint64_t)top,
				  (own_sp - sp) & -(uint64_t)XSAVE_ALIGNMENT};

	for (uint64_t at = move.start; at < move.start + move.size; at += sizeof(uint64_t))
		*(volatile uint64_t *)(at + move.distance) = *(const uint64_t *)at;
	return move;
}

static uint64_t moved(struct frame_move move, uint64_t address)
{
	return address - move.start < move.size ? address + move.distance : address;
}

static void tell_tracer(const struct signal_frame *frame, bool was_in_lane, bool will_restart,
			bool is_ours)
{
	const struct lane *lane = gate_is_open() ? own_lane() : NULL;
	struct mailbox *mailbox = lane ? mailbox_of(lane) : NULL;

	if (!mailbox || !(mailbox->is_detached || was_in_lane))
		return;
	/* The handler may run on another signal stack than the last one did. */
	mailbox->knows_alternate = false;
	mailbox->signal.info = frame->info;
	mailbox->signal.ip = frame->registers[REG_RIP];
	mailbox->signal.sp = frame->registers[REG_RSP];
	mailbox->signal.result = (int64_t)frame->registers[REG_RAX];
	mailbox->signal.will_restart = will_restart;
	mailbox->signal.is_news = mailbox->is_detached && !is_ours;
	ask_tracer(mailbox, REQUEST_SIGNAL);
}

/* For a default action, the signal comes again once the frame has been returned from. */
static uint64_t handler_for(const struct signal_frame *frame, uint32_t thunk)
{
	uint64_t handler = HANDLERS->entries[thunk % THUNK_COUNT] & ENTRY_HANDLER;
	const struct kernel_action by_default = {0};

	if (handler)
		return handler;
	system_call(SYS_rt_sigaction, frame->info.si_signo, (long)&by_default, 0, sizeof(uint64_t));
	system_call(SYS_rt_tgsigqueueinfo, system_call(SYS_getpid, 0, 0, 0, 0),
		    system_call(SYS_gettid, 0, 0, 0, 0), frame->info.si_signo, (long)&frame->info);
	return (uint64_t)no_handler;
}

static bool is_fault(const siginfo_t *info)
{
	return (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0;
}

/* Returns the handler that is to run first. The frames of those that follow lead to them. */
struct delivery take_signals(struct signal_frame *top, uint32_t thunk)
{
	struct signal_frame *first = top;

	while (earlier_frame(first))
		first = earlier_frame(first);

	uint64_t *registers = first->registers;
	uint64_t sp = registers[REG_RSP];
	bool will_restart = registers[REG_RIP] == RECORDER_BASE + IMAGE_AFTER_CALL - SYSCALL_SIZE &&
			    registers[REG_RCX] == RECORDER_BASE + IMAGE_AFTER_CALL;
	bool was_in_lane = take_out(registers);
	bool is_ours = was_in_lane && is_fault(&first->info);
	struct frame_move move =
		was_in_lane ? move_frames(top, sp, registers[REG_RSP]) : (struct frame_move){0};
	struct delivery delivery = {0};
	struct signal_frame *later = NULL;

	tell_tracer(first, was_in_lane, will_restart, is_ours);
	/* The site would only lead to the same fault again. */
	if (is_ours)
		close_gate(PAUSE_UNUSUAL_STATE);
	for (struct signal_frame *old = top; old;) {
		struct signal_frame *frame = (struct signal_frame *)moved(move, (uint64_t)old);
		struct delivery next = {frame, old == first && is_ours ? (uint64_t)no_handler
								       : handler_for(frame, thunk)};

		frame->float_state = moved(move, frame->float_state);
		if (old != first)
			tell_tracer(frame, false, false, false);
		if (later)
			start_handler(later->registers, next);
		else
			delivery = next;
		later = frame;
		thunk = earlier_thunk(frame);
		old = old == first ? NULL : earlier_frame(frame);
	}
	return delivery;
}
