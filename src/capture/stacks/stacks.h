#pragma once

#include "capture/core/task.h"
#include "unwind/unwind.h"

/* unwind_stack() for a stopped task. NULL without -k, and while nothing is recorded. */
struct stack *stacks_unwind(struct task *task, struct unwind_proof *proof);
/* The same without a proof. NULL without -k. */
struct stack *task_stack(struct task *task);
/* unwind_space_foresee() for a task that has stopped at a call from just before `ip`. */
void stacks_foresee(struct task *task, uint64_t ip, proof_taker take, void *context);
