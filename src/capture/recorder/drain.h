/* Turns records into events. */
#pragma once

#include "capture/recorder/state.h"

/* Turns all records up to now into events. Returns how many bytes they took. */
uint64_t drain(struct recorder *recorder);
/*
 * After a drain: a stopped task's ring counts as damaged unless it is empty. The time that its
 * call has spent on the way to this stop is left out of it.
 */
void drain_check_empty(struct lane_reader *reader);
