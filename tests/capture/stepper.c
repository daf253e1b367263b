/*
 * Linked into iotrace with --wrap=ptrace, to give a thread a signal at an instruction of its
 * choice. The tracer sees none of the steps that lead there, only the signal.
 */
#include "stepper.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

long real_ptrace(int request, ...) __asm__("__real_ptrace");
long stepping_ptrace(int request, ...) __asm__("__wrap_ptrace");

enum { PUSHF = 0x9c };

/* False if the thread came to another stop than the step's, which is left for the tracer. */
static bool step(pid_t tid)
{
	struct user_regs_struct registers;
	siginfo_t stop;

	if (real_ptrace(PTRACE_GETREGS, tid, NULL, &registers) < 0)
		return false;

	uint8_t opcode = (uint8_t)real_ptrace(PTRACE_PEEKTEXT, tid, registers.rip, NULL);

	if (real_ptrace(PTRACE_SINGLESTEP, tid, NULL, NULL) < 0 ||
	    waitid(P_PID, (id_t)tid, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) < 0 ||
	    stop.si_code != CLD_TRAPPED || stop.si_status != SIGTRAP)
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
static void clear_trap_flag(pid_t tid)
{
	struct user_regs_struct registers;

	if (real_ptrace(PTRACE_GETREGS, tid, NULL, &registers) < 0)
		return;
	registers.eflags &= ~(uint64_t)TRAP_FLAG;
	real_ptrace(PTRACE_SETREGS, tid, NULL, &registers);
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
	if (request == PTRACE_CONT && !data &&
	    real_ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0 &&
	    registers.orig_rax == SYS_rename && registers.rsi == STEP_REQUEST) {
		bool ours = true;

		for (uint64_t i = 0; ours && i < registers.rdx; i++)
			ours = step(tid);
		clear_trap_flag(tid);
		syscall(SYS_tkill, tid, STEP_SIGNAL);
		if (!ours)
			return 0;
	}
	return real_ptrace(request, tid, address, data);
}
