/*
 * ptrace's requests, by name. Any of them fails if the task was killed since it stopped.
 * That needs no handling of its own: the task's exit will be reported.
 */
#pragma once

#include <errno.h>
#include <signal.h>

#include "tracee/registers.h"

/* The wait status of a call's entry or exit stop has this in place of a signal. */
enum { SYSCALL_STOP_SIGNAL = SIGTRAP | 0x80 };

/* After a request has failed: whether that was why. Otherwise the task is still at its stop. */
static inline bool ptrace_task_was_killed(void)
{
	return errno == ESRCH;
}

/* Follows the task's children and execs too. With `has_filter`, it dies with the tracer. */
bool ptrace_seize(pid_t tid, bool has_filter);
/* In a child: makes its parent its tracer. */
bool ptrace_trace_me(void);

/* These let a stopped task go on, with a signal or 0. */
bool ptrace_continue(pid_t tid, int signal);
bool ptrace_continue_to_call(pid_t tid, int signal);
bool ptrace_detach(pid_t tid, int signal);
/* Leaves it in its group stop, and reports the end of that. */
void ptrace_listen(pid_t tid);
/* Asks a running task for a stop. This wakes it, as a signal would. */
void ptrace_interrupt(pid_t tid);

/* These two also fail if the task was killed and has come to its exit stop meanwhile. */
bool ptrace_get_siginfo(pid_t tid, siginfo_t *info);
bool ptrace_event_message(pid_t tid, unsigned long *message);
/* At its exit stop. */
bool ptrace_exits_with_zero(pid_t tid);
bool ptrace_set_siginfo(pid_t tid, const siginfo_t *info);

enum { MAX_PENDING_SIGNALS = 32 };

/* Copies the first signals that wait for this very thread, and returns how many. */
size_t ptrace_pending_signals(pid_t tid, siginfo_t pending[MAX_PENDING_SIGNALS]);

/* Bit N-1 stands for signal N. */
bool ptrace_get_sigmask(pid_t tid, uint64_t *mask);
bool ptrace_set_sigmask(pid_t tid, uint64_t mask);

/*
 * `in_call` says that the task has entered a call and not left it. It is needed only without
 * PTRACE_GET_SYSCALL_INFO, to tell the exit of a call that fails with ENOSYS from an entry.
 */
bool ptrace_call_stop(pid_t tid, bool in_call, struct call_stop *stop);
/* False once ptrace_call_stop() has had to read the registers: on gVisor, or before Linux 5.3. */
bool ptrace_has_syscall_info(void);
/* The registers, with the architecture that the task runs now. False for a foreign one. */
bool ptrace_registers(pid_t tid, struct registers *registers);

/* Where a thread at `ip` goes when it is preempted: `ip`, unless that is in a restartable sequence.
 */
uint64_t ptrace_after_preemption(pid_t tid, uint64_t ip);

#ifdef __x86_64__
bool ptrace_get_gs_base(pid_t tid, uint64_t *base);
bool ptrace_set_gs_base(pid_t tid, uint64_t base);
#endif
