/* Seizes a detached thread and detaches a seized one, and moves each to where it has to be for
 * that. */
#pragma once

#include "capture/detached/state.h"

/* Does nothing to a thread that is seized. False if the kernel refuses. */
bool thread_seize(struct task *task);
/* The same, and asks it for a stop. */
bool thread_interrupt(struct task *task);

/*
 * At any stop: puts a thread that is in a stub, or at the recorder's call, back at its site, and
 * notes where it is. True if it was at that call, with `*result` if that has run.
 */
bool thread_bring_out(struct task *task, int status, int64_t *result);
/* In place of a resume. False if it has to stay for now. */
bool thread_detach(struct task *task);
