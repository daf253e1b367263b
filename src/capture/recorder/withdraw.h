/* Gets out of the way of calls that would notice the recorder. */
#pragma once

#include "capture/recorder/state.h"

void withdraw_add_traps(struct traps *traps);
/* True if the task's call must start over. */
bool withdraw_before_call(struct recorder *recorder, struct task *task);
