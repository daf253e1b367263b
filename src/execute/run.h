/* Runs a plan's steps, a thread to each lane, and checks their results. */
#pragma once

#include "execute/outcome.h"
#include "execute/plan.h"

/* `speed` is 0 for no pauses. Returns -1, after printing why, if the run could not start. */
int run_plan(struct replay_plan *plan, int root, double speed, struct replay_outcome *outcome);
