/* Running a task for a moment behind the loop's back. */
#pragma once

#include "capture/core/task.h"

/* The kernel's struct sigaction, which starts with the handler. */
struct raw_action {
	uint8_t bytes[32];
};

static inline size_t raw_action_size(enum arch arch)
{
	return arch == ARCH_I386 ? 20 : sizeof(struct raw_action);
}

/*
 * At a signal or interrupt stop: makes the task call rt_sigaction(SIGTRAP), to `set` the
 * action or else to get it. It ends at an interrupt stop, as it was; its signal is dropped.
 */
bool borrow_sigaction(struct task *task, enum arch arch, struct raw_action *action, bool set);

/* Brings a task with a breakpoint's SIGTRAP pending to the stop for it. */
bool borrow_until_sigtrap(struct task *task);

/* Bit N-1 stands for signal N. */
bool sigmask_get(pid_t tid, uint64_t *mask);
bool sigmask_set(pid_t tid, uint64_t mask);
