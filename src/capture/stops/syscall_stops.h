/* The stops at a system call's entry and exit, and calls that a signal interrupts. */
#pragma once

#include "capture/core/task.h"

/* A seccomp, entry or exit stop. Resumes the task. */
void on_syscall_stop(struct task *task);

/* For a detached task that waits for us before its `raw`. True if the exit has to be seen. */
bool syscall_enter_detached(struct task *task);
/* ... and after it. The caller sends the call, if there is one. */
struct open_call *syscall_leave_detached(struct task *task, int64_t result);

/* Does what the exit stop would have done for the call in flight, at another stop. */
void syscall_returned(struct task *task, int64_t result);

/* Ends the task's call in flight, if any, with a result that is known outside an exit stop. */
void syscall_complete(struct task *task, int64_t result);

/* At the stop that follows a signal's delivery to an interrupted call: did a handler start? */
bool syscall_check_handler(struct task *task);

/* The first stop of a task that -p found: takes up the call that it is blocked in. */
void syscall_adopt(struct task *task);

/* At an entry stop: makes the task come back to its call from user mode. False if it cannot. */
bool syscall_put_off(struct task *task);

/* After an exec: leaves a gap if the new program's calls are of a kind that never stops. */
void syscall_check_arch(struct task *task);

/*
 * At the stop for an exec or a new child, the call's outcome is known. The second function
 * completes the call and resumes the task, which saves the stop at the call's exit.
 */
bool syscall_can_skip_exit(const struct task *task);
void syscall_skip_exit(struct task *task, int64_t result);
