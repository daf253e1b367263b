/* What the recorder does for each call, derived from the call table. */
#pragma once

#include "capture/recorder/state.h"

void plans_make(struct recorder *recorder);
bool plans_cover(const struct recorder *recorder, const struct raw_call *call);
