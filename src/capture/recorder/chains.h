/* Stacks without a stop. */
#pragma once

#include "capture/recorder/state.h"

/* `*recognisable` is false for one that will stop each time. */
struct stack *chains_unwind(struct share *share, struct task *task, bool *recognisable);
/* Adds the stacks of earlier processes of the program. The task has a share, and is at `ip`. */
void chains_foresee(struct task *task, uint64_t ip);
void chains_forget(struct share *share);
/* Code has been mapped in this range. Forgets the stacks if any may have had a frame there. */
void chains_note_code(struct share *share, uint64_t start, uint64_t size);
