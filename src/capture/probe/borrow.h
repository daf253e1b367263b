/* Makes a task tell or set its action for SIGTRAP. */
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
