#include "capture/stops/leaving.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "capture/core/tracer.h"
#include "tracee/aarch64.h"
#include "tracee/memory.h"
#include "tracee/proc.h"

#ifdef __aarch64__
enum { INSTRUCTION_SIZE = 4, NUMBER_REGISTER = 8 };

static bool is_call_instruction(const struct task *task, uint64_t address)
{
	uint32_t code;

	return ENGINE_SAYS(task->tracer, is_patched, task, address) ||
	       (memory_read(task->tid, address, &code, sizeof(code)) == sizeof(code) &&
		code == AARCH64_SVC_0);
}

/*
 * The result has overwritten it. The kernel still has a copy, which it gives out at a seccomp
 * stop, and it knows those by their siginfo: so this stop has such a siginfo for a moment.
 * Restoring the call's number for /proc/TID/syscall will not do: newer kernels then drop the copy.
 */
static bool read_first_argument(pid_t tid, struct raw_call *call)
{
	siginfo_t seccomp = {.si_signo = SIGTRAP, .si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8};
	struct call_stop stop = {0};
	siginfo_t real;

	if (!ptrace_has_syscall_info() || !ptrace_get_siginfo(tid, &real) ||
	    !ptrace_set_siginfo(tid, &seccomp))
		return false;
	ptrace_call_stop(tid, false, &stop);
	if (!ptrace_set_siginfo(tid, &real) || stop.kind != CALL_STOP_SECCOMP ||
	    stop.call.args[1] != call->args[1])
		return false;
	call->args[0] = stop.call.args[0];
	return true;
}

bool leaving_call(struct task *task, struct raw_call *call, int64_t *result)
{
	struct registers registers;

	if (task->settled || !ptrace_registers(task->tid, &registers))
		return false;
	*call = (struct raw_call){
		.arch = ARCH_AARCH64,
		.number = (uint32_t)registers.user.regs[NUMBER_REGISTER],
		.ip = registers_ip(&registers),
		.sp = registers_sp(&registers),
	};
	memcpy(call->args, registers.user.regs, sizeof(call->args));
	/* The kernel prepares a restart before the stop, and undoes it if a handler forbids it. */
	if (is_call_instruction(task, call->ip)) {
		call->ip += INSTRUCTION_SIZE;
		*result = -RESTART_SYS;
		return true;
	}
	/* A trapped call's result was judged at its exit stop. */
	if (task->row && task->raw.number == call->number && task->raw.ip == call->ip)
		return false;
	*result = registers_result(&registers);
	return (*result > 0 || *result == -EINTR) &&
	       is_call_instruction(task, call->ip - INSTRUCTION_SIZE) &&
	       read_first_argument(task->tid, call);
}

void leaving_settle(struct task *task)
{
	task->settled = true;
}

void leaving_entered(struct task *task)
{
	task->settled = task->raw.number == SYS_rt_sigreturn;
}

/* One that is running may be returning from a handler. No new one starts unseen: it is seized. */
void leaving_attach(struct task *task)
{
	struct proc_status status;

	task->settled = !proc_status(task->tid, &status) || (status.state == 'R' && status.caught);
}

int leaving_trapped_number(void)
{
	return SYS_rt_sigreturn;
}
#else
bool leaving_call(struct task *task, struct raw_call *call, int64_t *result)
{
	struct registers registers;

	if (!ptrace_registers(task->tid, &registers) || !registers_leaving_call(&registers, call))
		return false;
	*result = registers_result(&registers);
	return true;
}

void leaving_settle(struct task *task UNUSED)
{
}

void leaving_entered(struct task *task UNUSED)
{
}

void leaving_attach(struct task *task UNUSED)
{
}

int leaving_trapped_number(void)
{
	return NONE;
}
#endif
