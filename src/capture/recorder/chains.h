/* Stacks without a stop. */
#pragma once

#include "capture/recorder/state.h"

/* `*recognisable` is false for one that will stop each time. */
struct stack *chains_unwind(struct share *share, struct task *task, bool *recognisable);
void chains_forget(struct share *share);
