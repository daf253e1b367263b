/* Takes a stopped thread out of the recorder. */
#pragma once

#include "capture/recorder/state.h"

/*
 * Puts a task that is in the recorder or a stub back at its own code, and drains. True if it
 * has stopped for a signal that is the recorder's doing, and not the program's.
 */
bool extract_at_stop(struct recorder *recorder, struct task *task, int status);
/* The same at the entry of `raw`. True if that was the recorder's request for help, and is dealt
 * with. */
bool extract_at_entry(struct recorder *recorder, struct task *task, struct raw_call *raw);
/* The signal that the task is about to get may dump core: does that for the other threads. */
void extract_before_core(struct recorder *recorder, struct task *task, int signal);
