/* Each recording thread's part of the shared memory. */
#pragma once

#include "capture/recorder/state.h"

/* Gives the stopped task a lane if it can have one. */
void reader_add(struct recorder *recorder, struct task *task);
void reader_remove(struct recorder *recorder, struct task *task);
/* Its task has stopped, so drains have to look at it again. */
void reader_wake(struct recorder *recorder, struct lane_reader *reader);
/* Takes threads that record nothing off the drains' list, so that they cost nothing. */
void readers_rest(struct recorder *recorder);
/* Each thread's next call stops, and so does one that it is blocked in, when that returns. */
void lanes_disable(const struct share *share);
/* After that: false if a thread is still busy with its ring. */
bool lanes_await_quiet(const struct share *share);
