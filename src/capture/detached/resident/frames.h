/* Reads and changes the registers in signal frames. Each processor's folder has these. */
#pragma once

#include "capture/detached/resident/requests.h"

#define JOURNAL ((const struct journal *)JOURNAL_BASE)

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
	wrapper_blocked[], wrapper_unblocked[], wrapper_end[], no_handler[], actions_start[],
	actions_counted[], actions_uncounted[], actions_code[], actions_end[];
#pragma GCC visibility pop

static inline bool is_between(uint64_t ip, const char *start, const char *end)
{
	return ip >= (uint64_t)start && ip < (uint64_t)end;
}

static inline uint64_t pinned(uint64_t ip)
{
	HANDLERS->is_pinned = true;
	return ip;
}

static inline uint64_t moved(struct frame_move move, uint64_t address)
{
	return address - move.start < move.size ? address + move.distance : address;
}

/* NULL for a thread that has none. */
struct lane *own_lane(void);

/* Whether the signal has woken the recorder's call, and the kernel is to make that again. */
bool frame_will_restart(const struct signal_frame *frame);
/*
 * Gives the frame the program's own registers. True if the thread was in the midst of a call, of
 * which the tracer may know.
 */
bool take_out(struct signal_frame *frame);
/* Makes the frame return to the start of another signal's handler. */
void start_handler(struct signal_frame *frame, struct delivery delivery);
/* Corrects the frame's pointers into itself. */
void frame_note_move(struct signal_frame *frame, struct frame_move move);

/* If the signal came before the wrapper of an earlier one had blocked it: that one's; else NULL. */
struct signal_frame *earlier_frame(const struct signal_frame *frame);
uint32_t earlier_thunk(const struct signal_frame *frame);
