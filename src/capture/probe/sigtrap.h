/*
 * A breakpoint's SIGTRAP is forced: if the thread blocks or ignores the signal, the
 * kernel unblocks it and resets its action before we hear of it. So both are followed
 * all along, and put back after each hit.
 */
#pragma once

#include "capture/probe/task_state.h"

/* At each stop. */
void sigtrap_stopped(struct task *task);
/* At each entry stop. */
void sigtrap_entering(struct task *task);
/* A signal is about to be delivered. False if it must be dropped instead. */
bool sigtrap_delivering(struct task *task, const siginfo_t *info);
/* For a process with no history: after exec, or on attaching. */
void sigtrap_discover(struct task *task);
/* At an interrupt stop, before there are breakpoints: asks for a handler that -p has found. */
void sigtrap_learn(struct task *task);

/* At the stop for a breakpoint. False if the action is lost. */
bool sigtrap_repair(struct task *task, enum arch arch);
/* At the last signal or interrupt stop before a detach. */
void sigtrap_settle(struct task *task);
