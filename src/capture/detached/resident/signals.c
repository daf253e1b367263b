/*
 * Runs before each of the program's signal handlers. It does for a detached thread what the tracer
 * does at a signal stop: it takes the thread out of the recorder, by changing the registers in the
 * signal frame. A handler therefore finds the program's own code and stack, and may unwind,
 * cancel, jump away or make calls as it would untraced.
 */
#include "capture/detached/resident/frames.h"

/*
 * Returns the handler that is to run first. The frames of those that follow lead to them. If it
 * blocks the signals, it stores the mask to restore.
 */
SIGNAL_CODE struct delivery take_signals(struct signal_frame *top, uint32_t thunk, uint64_t *mask);

static bool is_mailbox_stack(uint64_t address)
{
	return address - CONTROL_BASE < MAILBOX_DISTANCE;
}

/* The frames below `sp` on the mailbox's stack go to where the kernel would have put them. */
static struct frame_move move_frames(struct signal_frame *top, uint64_t sp, uint64_t own_sp)
{
	while (top && !is_mailbox_stack((uint64_t)top))
		top = earlier_frame(top);
	if (!top)
		return (struct frame_move){0};

	struct frame_move move = {(uint64_t)top, sp - RED_ZONE - (uint64_t)top,
				  (own_sp - sp) & -(uint64_t)FRAME_ALIGNMENT};

	for (uint64_t at = move.start; at < move.start + move.size; at += sizeof(uint64_t))
		*(volatile uint64_t *)(at + move.distance) = *(const uint64_t *)at;
	return move;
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
	mailbox->signal.ip = frame_ip(frame);
	mailbox->signal.sp = frame_sp(frame);
	mailbox->signal.result = frame_result(frame);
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

/*
 * Once the tracer is gone, the program may install a filter that forbids our calls. So signals are
 * blocked only for what cannot be done twice: asking the tracer, and moving frames.
 */
static bool needs_blocking(const struct signal_frame *first)
{
	return gate_is_open() || is_mailbox_stack(frame_sp(first)) ||
	       (frame_ip(first) - RECORDER_BASE < IMAGE_SIZE && is_fault(&first->info));
}

/* The frame of the signal that came next after `frame`'s; with NULL, the first one's. */
static struct signal_frame *later_frame(struct signal_frame *top, const struct signal_frame *frame)
{
	while (earlier_frame(top) != frame)
		top = earlier_frame(top);
	return top;
}

struct delivery take_signals(struct signal_frame *top, uint32_t thunk, uint64_t *mask)
{
	struct signal_frame *first = later_frame(top, NULL);

	if (needs_blocking(first))
		block_signals(mask);

	uint64_t sp = frame_sp(first);
	bool will_restart = frame_will_restart(first);
	bool was_in_lane = take_out(first);
	bool is_ours = was_in_lane && is_fault(&first->info);
	struct frame_move move =
		was_in_lane ? move_frames(top, sp, frame_sp(first)) : (struct frame_move){0};

	tell_tracer(first, was_in_lane, will_restart, is_ours);
	/* The site would only lead to the same fault again. */
	if (is_ours)
		close_gate(PAUSE_UNUSUAL_STATE);
	frame_note_move((struct signal_frame *)moved(move, (uint64_t)first), move);
	for (struct signal_frame *old = first;;) {
		struct signal_frame *later = old == top ? NULL : later_frame(top, old);
		struct signal_frame *frame = (struct signal_frame *)moved(move, (uint64_t)old);
		struct delivery delivery = {
			frame, old == first && is_ours
				       ? (uint64_t)no_handler
				       : handler_for(frame, later ? earlier_thunk(later) : thunk)};

		if (!later)
			return delivery;
		old = later;
		frame = (struct signal_frame *)moved(move, (uint64_t)later);
		frame_note_move(frame, move);
		tell_tracer(frame, false, false, false);
		start_handler(frame, delivery);
	}
}
