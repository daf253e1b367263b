/* What the recorder does for each call, derived from the call table. */
#pragma once

#include "capture/recorder/state.h"

/* Makes the plan for a native call that has stopped, if it is the first of its kind. */
void plans_learn(struct recorder *recorder, const struct raw_call *call);
/* Gives a process the plans that it lacks. */
void plans_publish(const struct recorder *recorder, struct share *share);
bool plans_cover(const struct recorder *recorder, const struct raw_call *call);
