/*
 * Linked into iotrace with --wrap=ptrace, to give a thread a signal at an instruction of its
 * choice. The tracer sees none of the steps that lead there, only the signal.
 */
#include "stepper.h"

#include <elf.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

long real_ptrace(int request, ...) __asm__("__real_ptrace");
long stepping_ptrace(int request, ...) __asm__("__wrap_ptrace");

static bool get_registers(pid_t tid, struct user_regs_struct *registers)
{
	struct iovec place = {registers, sizeof(*registers)};

	return real_ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &place) == 0;
}

/* False if the thread came to another stop than the step's, which is left for the tracer. */
static bool step_once(pid_t tid)
{
	siginfo_t stop;

	return real_ptrace(PTRACE_SINGLESTEP, tid, NULL, NULL) == 0 &&
	       waitid(P_PID, (id_t)tid, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) == 0 &&
	       stop.si_code == CLD_TRAPPED && stop.si_status == SIGTRAP;
}

#ifdef __x86_64__
enum { PUSHF = 0x9c };

/* Negative unless the thread is leaving a request. */
static long steps_wanted(const struct user_regs_struct *registers)
{
	return registers->orig_rax == SYS_rename && registers->rsi == STEP_REQUEST
		       ? (long)registers->rdx
		       : -1;
}

static bool step(pid_t tid)
{
	struct user_regs_struct registers;

	if (!get_registers(tid, &registers))
		return false;

	uint8_t opcode = (uint8_t)real_ptrace(PTRACE_PEEKTEXT, tid, registers.rip, NULL);

	if (!step_once(tid))
		return false;
	/* The trap flag is ours, so the thread must not find it among the flags that it saved. */
	if (opcode == PUSHF) {
		uint64_t top = registers.rsp - sizeof(top);
		long flags = real_ptrace(PTRACE_PEEKDATA, tid, top, NULL);

		real_ptrace(PTRACE_POKEDATA, tid, top, flags & ~(long)TRAP_FLAG);
	}
	return true;
}

/* After a step over popf, the kernel takes the trap flag for the thread's own and leaves it set. */
static void end_steps(pid_t tid)
{
	struct user_regs_struct registers;

	if (!get_registers(tid, &registers))
		return;
	registers.eflags &= ~(uint64_t)TRAP_FLAG;
	real_ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}
#else
/* The registers are the same at the signal's stop, unless the request is marked as served. */
static long steps_wanted(const struct user_regs_struct *registers)
{
	static unsigned long long served = -1ULL;

	if (registers->regs[8] != SYS_renameat || registers->regs[2] != STEP_REQUEST ||
	    registers->regs[4] == served)
		return -1;
	served = registers->regs[4];
	return (long)served;
}

static bool step(pid_t tid)
{
	return step_once(tid);
}

static void end_steps(pid_t tid)
{
	(void)tid;
}
#endif

/* Waking another core at each step takes several times as long, above all in a virtual machine. */
static void share_a_core(pid_t tid)
{
	cpu_set_t core;
	int number = sched_getcpu();

	if (number < 0)
		return;
	CPU_ZERO(&core);
	CPU_SET(number, &core);
	sched_setaffinity(0, sizeof(core), &core);
	sched_setaffinity(tid, sizeof(core), &core);
}

long stepping_ptrace(int request, ...)
{
	struct user_regs_struct registers;
	va_list list;

	va_start(list, request);

	pid_t tid = va_arg(list, pid_t);
	void *address = va_arg(list, void *);
	void *data = va_arg(list, void *);

	va_end(list);

	long steps = request == PTRACE_CONT && !data && get_registers(tid, &registers)
			     ? steps_wanted(&registers)
			     : -1;

	if (steps >= 0) {
		bool ours = true;

		share_a_core(tid);
		while (ours && steps--)
			ours = step(tid);
		end_steps(tid);
		syscall(SYS_tkill, tid, STEP_SIGNAL);
		if (!ours)
			return 0;
	}
	return real_ptrace(request, tid, address, data);
}
