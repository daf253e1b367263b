/*
 * Reads and changes the registers in signal frames. Each processor's folder has these.
 *
 * Signals need not be blocked meanwhile. A second one does not return here: its wrapper does the
 * work again, from the start. So a frame's instruction pointer is always the last to change.
 */
#pragma once

#include "capture/detached/resident/requests.h"

#define JOURNAL ((const struct journal *)JOURNAL_BASE)
/* The section is how a second signal knows this code. It calls nothing outside, unless blocked. */
#define SIGNAL_CODE __attribute__((section(".signals"), flatten))

/* Returned in two registers. */
struct delivery {
	struct signal_frame *frame;
	uint64_t handler;
};

/* The frames that have moved from a mailbox's stack to the program's. */
struct frame_move {
	uint64_t start, size, distance;
};

/* See each processor's entry.S. */
#pragma GCC visibility push(hidden)
extern const char recorder_entry[], in_lane[], thunks[], wrapper[], wrapper_checked[],
	wrapper_noted[], wrapper_unblocked[], wrapper_end[], no_handler[], actions_start[],
	actions_counted[], actions_uncounted[], actions_code[], actions_end[], signals_code[],
	signals_end[];
#pragma GCC visibility pop

ALWAYS_INLINE bool is_between(uint64_t ip, const char *start, const char *end)
{
	return ip >= (uint64_t)start && ip < (uint64_t)end;
}

ALWAYS_INLINE uint64_t pinned(uint64_t ip)
{
	HANDLERS->is_pinned = true;
	return ip;
}

/* Whether a handler may run on top of this code. Unless the thread is counted, that pins it. */
ALWAYS_INLINE bool stays_under_handler(uint64_t ip)
{
	if (is_between(ip, actions_counted, actions_uncounted) ||
	    is_between(ip, actions_code, actions_end))
		return true;
	return is_between(ip, actions_start, actions_code) && pinned(ip);
}

ALWAYS_INLINE uint64_t moved(struct frame_move move, uint64_t address)
{
	return address - move.start < move.size ? address + move.distance : address;
}

ALWAYS_INLINE bool is_fault(const siginfo_t *info)
{
	return (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0;
}

/* NULL for a thread that has none. The gate must be open. */
SIGNAL_CODE struct lane *own_lane(void);

/* Whether the signal has woken the recorder's call, and the kernel is to make that again. */
SIGNAL_CODE bool frame_will_restart(const struct signal_frame *frame);
/*
 * Gives the frame the program's own registers. True if the thread was in the midst of a call, of
 * which the tracer may know.
 */
SIGNAL_CODE bool take_out(struct signal_frame *frame);
/* Makes the frame return to the start of another signal's handler. */
SIGNAL_CODE void start_handler(struct signal_frame *frame, struct delivery delivery);
/* Corrects the frame's pointers into itself. */
SIGNAL_CODE void frame_note_move(struct signal_frame *frame, struct frame_move move);

/* If the signal came while the wrapper of an earlier one was at work: that one's; else NULL. */
SIGNAL_CODE struct signal_frame *earlier_frame(const struct signal_frame *frame);
SIGNAL_CODE uint32_t earlier_thunk(const struct signal_frame *frame);
