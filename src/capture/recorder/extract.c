/*
 * Takes a stopped thread out of the recorder or a stub: back to its system call
 * instruction if the call has not run, or else past it. The rest of the tracer,
 * and any signal handler, then see only the program's own code and stack. That is
 * why the recorder needs no unwind information and need not be reentrant.
 */
#include "capture/recorder/extract.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/recorder/drain.h"
#include "capture/recorder/lanes.h"
#include "capture/recorder/leave.h"
#include "capture/stops/syscall_stops.h"
#include "tracee/proc.h"

#define STOP_PATIENCE (200 * MILLISECOND)

enum extraction { AT_STOP, AFTER_FAULT, AT_DEATH };

/* A call whose entry the model has seen, and whose exit record is missing, goes on by stops. */
static void hand_over(struct task *task, bool has_run, int64_t result, bool dying)
{
	struct open_call *call = task->call;

	if (!call || (dying && has_run && result == -EINTR))
		return;
	if (has_run)
		syscall_returned(task, result);
	else
		task_retract_call(task);
}

static void extract(struct recorder *recorder, struct task *task, struct registers *registers,
		    enum extraction why)
{
	uint64_t ip = registers_ip(registers);
	struct departure left = leave(task, registers, why == AFTER_FAULT);

	if (why == AT_DEATH)
		task->moved.real = 0;
	if (registers_ip(registers) != ip)
		registers_set(registers, task->tid);
	drain(recorder);
	if (left.was_recording && left.has_run && task->call)
		model_learn_start(&task->call->model, reader_of(task)->lane->position_before);
	if (left.was_recording)
		hand_over(task, left.has_run, left.result, why == AT_DEATH);
}

static bool is_fault(const siginfo_t *info)
{
	return (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0;
}

/* An interrupt or a group stop can come between a fault and its signal. */
static bool has_fault_pending(const struct task *task)
{
	siginfo_t pending[MAX_PENDING_SIGNALS];

	for (size_t i = ptrace_pending_signals(task->tid, pending); i > 0; i--)
		if (is_fault(&pending[i - 1]))
			return true;
	return false;
}

bool extract_at_stop(struct recorder *recorder, struct task *task, int status)
{
	struct registers registers;

	/* It was killed since, and its records must not be left for damage. */
	if (!registers_get(&registers, task->tid, ARCH_NATIVE)) {
		drain(recorder);
		return false;
	}

	siginfo_t info;
	bool inside = leave_owns_fault(task, registers_ip(&registers));
	bool has_signal = status >> 16 == 0 && ptrace_get_siginfo(task->tid, &info);

	/* The thread stays where it is, so that the signal's own stop shows whose fault it was. */
	if (inside && status >> 16 == PTRACE_EVENT_STOP && has_fault_pending(task)) {
		drain(recorder);
		return false;
	}
	if (has_signal && !inside && leave_hides_step(task, &registers, &info)) {
		drain(recorder);
		return true;
	}

	bool faulted = has_signal && inside && is_fault(&info);

	extract(recorder, task, &registers,
		faulted				    ? AFTER_FAULT
		: status >> 16 == PTRACE_EVENT_EXIT ? AT_DEATH
						    : AT_STOP);
	return faulted;
}

bool extract_at_entry(struct recorder *recorder, struct task *task, struct raw_call *raw)
{
	struct registers registers;

	if (leave_at_entry(task, raw))
		return false;
	if (registers_get(&registers, task->tid, ARCH_NATIVE))
		extract(recorder, task, &registers, AT_STOP);
	return true;
}

static bool dumps_core(const struct task *task, int signal)
{
	static const int signals[] = {SIGQUIT, SIGILL,	SIGTRAP, SIGABRT, SIGBUS,
				      SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
	struct proc_status status;

	/* The first process of a pid namespace lives through signals that it does not catch. */
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signals[i] == signal)
			return proc_status(task->tid, &status) && status.own_pid != 1 &&
			       !((status.caught | status.ignored) & UINT64_C(1) << (signal - 1));
	return false;
}

static bool may_be_inside(const struct task *thread)
{
	return thread->phase == TASK_RUNNING && !thread->in_syscall && thread->hold != HELD;
}

/* A debugger could not unwind a thread that is blocked in the recorder. All are about to die. */
void extract_before_core(struct recorder *recorder, struct task *task, int signal)
{
	struct task *threads = task->process->threads;
	int64_t limit = clock_now() + STOP_PATIENCE;

	if ((!threads->next && !task->moved.real) || !dumps_core(task, signal))
		return;
	task->moved.real = 0;
	for (struct task *thread = threads; thread; thread = thread->next)
		if (thread != task && may_be_inside(thread))
			task_interrupt(thread);
	for (struct task *thread = threads; thread; thread = thread->next) {
		if (thread == task || !may_be_inside(thread))
			continue;
		while (!waiter_has_stop(&task->tracer->loop.waiter, thread->tid) &&
		       clock_now() < limit)
			sched_yield();
		if (reader_of(thread))
			reader_wake(recorder, reader_of(thread));
		/* Its call will never return, as at its exit stop. */
		extract_at_stop(recorder, thread, W_STOPCODE(SIGTRAP) | PTRACE_EVENT_EXIT << 16);
	}
}
