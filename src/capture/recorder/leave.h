/*
 * Turns the registers of a thread in the recorder or a stub into those that it would have
 * in the program's own code. Each processor's folder has these.
 */
#pragma once

#include "capture/recorder/state.h"

struct departure {
	bool was_recording; /* the lane may hold records of its call */
	bool has_run;	    /* its call has: it is now past the system call instruction */
	int64_t result;
};

/* Whether a fault at `ip` is the recorder's, and not the program's. */
bool leave_owns_fault(const struct task *task, uint64_t ip);

/* After a fault, the site would only lead to the same fault again. It goes to its stub's call. */
struct departure leave(struct task *task, struct registers *registers, bool after_fault);

/* At the entry of `raw`, which it corrects. False if that call is the recorder's own. */
bool leave_at_entry(struct task *task, struct raw_call *raw);

/* At a signal's stop. True if the signal is a step over a jump of ours, and is to be dropped. */
bool leave_hides_step(const struct task *task, struct registers *registers, const siginfo_t *info);

/* The task is about to run on, with that signal or none. */
void leave_resuming(struct task *task, int signal);

/* The thread is out. A record that it began for a call that has not run is taken back. */
static inline void lane_left(struct lane_reader *reader, bool has_run)
{
	if (!has_run && reader->tail == reader->lane->entry_at)
		reader->lane->head = reader->lane->entry_at;
	reader->lane->phase = PHASE_OUTSIDE;
}
