/*
 * Changes the registers of a seized thread, to move it out of the recorder and into it. Each
 * processor's folder has these.
 */
#pragma once

#include "capture/detached/state.h"

/*
 * Puts a thread that is in a stub, or at the recorder's call, back at its site. `registers` are its
 * own, before and after. True if it was at that call.
 */
bool move_out(struct task *task, struct registers *registers);
/* After that, at each stop that matters. It may change the thread's `place` to BEFORE_CALL. */
void move_note_stop(struct task *task, const struct registers *registers, int status);
/* It is about to be resumed. Whether it has to stop again at once. */
bool move_needs_interrupt(struct task *task);
/* Whether this held thread can make an injection's calls. */
bool move_can_lend(const struct task *task);

void move_before_seize(struct task *task);
/* False if this is not the kind of stop for it. */
bool move_can_detach(struct task *task);
/* Before a detach: leads it to its lane, and through the stub of a call that it has yet to make. */
bool move_in(struct task *task);

/*
 * The patches are new, and a handler that is running may return to a call that restarts. Makes
 * that pass through the stub. False if a frame now leads into a stub, which then has to stay.
 */
bool move_frames_in(const struct task *task);

/* Why the recorder cannot serve this stopped thread, or NULL. */
const char *move_thread_obstacle(const struct task *task);
/* Its next calls go by the stubs, and a child that it makes will not inherit its lane. */
void move_unbind(const struct task *task);
/* Whether a new process would find the lane of a thread whose memory it shares. */
bool move_finds_others_lane(const struct task *child);
/* The recorder is leaving its process. */
void move_clean(const struct task *task);

/* For the unwinder: a thread that waits for an answer seems to be at the entry stop of its `raw`.
 */
void move_lend_registers(const struct task *task, const struct lane *lane);
void move_end_lending(void);
