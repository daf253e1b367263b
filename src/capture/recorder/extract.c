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
#include "capture/stops/syscall_stops.h"
#include "tracee/proc.h"

#define STOP_PATIENCE (200 * MILLISECOND)

/* Carry, parity, adjust, zero, sign and overflow: those that the recorder changes. */
enum { ARITHMETIC_FLAGS = 0x8d5 };

enum extraction { AT_STOP, AFTER_FAULT, AT_DEATH };

static bool is_in_recorder(uint64_t ip)
{
	return ip - RECORDER_BASE < RECORDER_SIZE;
}

static void leave_stub(const struct task *task, struct user_regs_struct *user)
{
	struct code_place place;

	if (!patches_locate(&recorder_space_of(task)->patches, task->tid, user->rip, &place))
		return;
	/* As after a real system call, which lets the kernel return the quick way. */
	if (user->rcx == user->rip)
		user->rcx = place.ip;
	user->rip = place.ip;
}

static void load_saved(struct user_regs_struct *user, const struct lane *lane)
{
	user->rdi = lane->args[0];
	user->rsi = lane->args[1];
	user->rdx = lane->args[2];
	user->r10 = lane->args[3];
	user->r8 = lane->args[4];
	user->r9 = lane->args[5];
	user->rsp = lane->sp;
	user->rbp = lane->callee_saved[0];
	user->rbx = lane->callee_saved[1];
	user->r12 = lane->callee_saved[2];
	user->r13 = lane->callee_saved[3];
	user->r14 = lane->callee_saved[4];
	user->r15 = lane->callee_saved[5];
}

/* Moves the thread to its stub. True if the call has run, and %rax has its result. */
static bool leave_recorder(struct lane_reader *reader, struct user_regs_struct *user)
{
	struct lane *lane = reader ? reader->lane : NULL;
	uint64_t phase = lane ? lane->phase : PHASE_OUTSIDE;
	bool has_run = phase == PHASE_AFTER ||
		       (phase == PHASE_CALL && user->rip >= RECORDER_BASE + RECORDER_AFTER_CALL);

	if (!lane || phase == PHASE_OUTSIDE) {
		user->rip = user->r11;
		return false;
	}
	load_saved(user, lane);
	if (phase != PHASE_SAVING)
		user->eflags ^= (user->eflags ^ lane->flags) & ARITHMETIC_FLAGS;
	/* A thread on its way out of the call keeps the number, for a restart at the site. */
	if (phase != PHASE_CALL || !has_run) {
		user->rax = has_run ? (uint64_t)lane->result : lane->number;
		user->orig_rax = UINT64_MAX;
	}
	user->rip = user->rcx = lane->fallback + (has_run ? STUB_DONE - STUB_FALLBACK : 0);
	if (!has_run && reader->tail == lane->entry_at)
		lane->head = lane->entry_at;
	lane->phase = PHASE_OUTSIDE;
	return has_run;
}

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
	struct user_regs_struct *user = &registers->user;
	struct lane_reader *reader = reader_of(task);
	bool was_recording =
		is_in_recorder(user->rip) && reader && reader->lane->phase != PHASE_OUTSIDE;
	uint64_t ip = user->rip;

	bool has_run = is_in_recorder(ip) && leave_recorder(reader, user);

	/* After a fault the site would only lead to the same fault again. */
	if (why != AFTER_FAULT || has_run)
		leave_stub(task, user);
	if (user->rip != ip)
		registers_set(registers, task->tid);
	drain(recorder);
	if (was_recording && has_run && task->call)
		model_learn_start(&task->call->model, reader->lane->position_before);
	if (was_recording)
		hand_over(task, has_run, (int64_t)user->rax, why == AT_DEATH);
}

static bool is_fault(const siginfo_t *info)
{
	return (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0;
}

/* A program that single-steps itself must not be told of our jumps, and must get past them. */
static bool hide_step(const struct task *task, struct registers *registers, const siginfo_t *info)
{
	struct code_place place;

	if (info->si_signo != SIGTRAP || info->si_code != TRAP_TRACE ||
	    !patches_locate(&recorder_space_of(task)->patches, task->tid, registers->user.rip,
			    &place))
		return false;
	if (!place.after_jump) {
		siginfo_t shown = *info;

		shown.si_addr = (void *)place.ip;
		ptrace_set_siginfo(task->tid, &shown);
		return false;
	}
	registers_set_ip(registers, place.after_jump);
	return registers_set(registers, task->tid);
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
	if (!registers_get(&registers, task->tid, ARCH_X86_64)) {
		drain(recorder);
		return false;
	}

	siginfo_t info;
	bool inside = is_in_recorder(registers.user.rip);
	bool has_signal = status >> 16 == 0 && ptrace_get_siginfo(task->tid, &info);

	/* The thread stays where it is, so that the signal's own stop shows whose fault it was. */
	if (inside && status >> 16 == PTRACE_EVENT_STOP && has_fault_pending(task)) {
		drain(recorder);
		return false;
	}
	if (has_signal && !inside && hide_step(task, &registers, &info)) {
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
	struct code_place place;

	if (is_in_recorder(raw->ip)) {
		if (registers_get(&registers, task->tid, ARCH_X86_64))
			extract(recorder, task, &registers, AT_STOP);
		return true;
	}
	if (patches_locate(&recorder_space_of(task)->patches, task->tid, raw->ip, &place) &&
	    place.ip != raw->ip && registers_get(&registers, task->tid, ARCH_X86_64)) {
		leave_stub(task, &registers.user);
		registers_set(&registers, task->tid);
		raw->ip = place.ip;
	}
	return false;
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

	if (!threads->next || !dumps_core(task, signal))
		return;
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
