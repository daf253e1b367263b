#include "tracee/ptrace.h"

#include <errno.h>
#include <sys/ptrace.h>

bool ptrace_seize(pid_t tid, bool has_filter)
{
	long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
		       PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

	/* Without a tracer, a task with the filter would run on with every I/O call failing. */
	if (has_filter)
		options |= PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL;
	return ptrace(PTRACE_SEIZE, tid, NULL, options) == 0;
}

bool ptrace_trace_me(void)
{
	return ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0;
}

bool ptrace_continue(pid_t tid, int signal)
{
	return ptrace(PTRACE_CONT, tid, NULL, (long)signal) == 0;
}

bool ptrace_continue_to_call(pid_t tid, int signal)
{
	return ptrace(PTRACE_SYSCALL, tid, NULL, (long)signal) == 0;
}

bool ptrace_detach(pid_t tid, int signal)
{
	return ptrace(PTRACE_DETACH, tid, NULL, (long)signal) == 0;
}

void ptrace_listen(pid_t tid)
{
	ptrace(PTRACE_LISTEN, tid, NULL, NULL);
}

void ptrace_interrupt(pid_t tid)
{
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

bool ptrace_get_siginfo(pid_t tid, siginfo_t *info)
{
	return ptrace(PTRACE_GETSIGINFO, tid, NULL, info) == 0 &&
	       (info->si_signo != SIGTRAP || info->si_code != (SIGTRAP | PTRACE_EVENT_EXIT << 8));
}

bool ptrace_event_message(pid_t tid, unsigned long *message)
{
	siginfo_t info;

	return ptrace(PTRACE_GETEVENTMSG, tid, NULL, message) == 0 &&
	       ptrace_get_siginfo(tid, &info);
}

bool ptrace_set_siginfo(pid_t tid, const siginfo_t *info)
{
	return ptrace(PTRACE_SETSIGINFO, tid, NULL, info) == 0;
}

size_t ptrace_pending_signals(pid_t tid, siginfo_t pending[MAX_PENDING_SIGNALS])
{
	struct __ptrace_peeksiginfo_args range = {.nr = MAX_PENDING_SIGNALS};
	long count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, pending);

	return count < 0 ? 0 : (size_t)count;
}

bool ptrace_get_sigmask(pid_t tid, uint64_t *mask)
{
	return ptrace(PTRACE_GETSIGMASK, tid, sizeof(*mask), mask) == 0;
}

bool ptrace_set_sigmask(pid_t tid, uint64_t mask)
{
	return ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask) == 0;
}

bool ptrace_call_stop(pid_t tid, struct call_stop *stop)
{
	struct __ptrace_syscall_info info = {0};
	struct raw_call *call = &stop->call;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info) <= 0)
		return false;
	*stop = (struct call_stop){
		.kind = info.op == PTRACE_SYSCALL_INFO_ENTRY	 ? CALL_STOP_ENTRY
			: info.op == PTRACE_SYSCALL_INFO_SECCOMP ? CALL_STOP_SECCOMP
			: info.op == PTRACE_SYSCALL_INFO_EXIT	 ? CALL_STOP_EXIT
								 : CALL_STOP_NONE,
		.call = {.number = info.entry.nr,
			 .ip = info.instruction_pointer,
			 .sp = info.stack_pointer},
		.result = info.exit.rval,
		.filter_data = info.seccomp.ret_data,
	};
	stop->is_foreign = !arch_from_audit(info.arch, &call->arch);
	for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
		call->args[i] =
			call->arch == ARCH_I386 ? (uint32_t)info.entry.args[i] : info.entry.args[i];
	return true;
}

bool ptrace_registers(pid_t tid, struct registers *registers)
{
	struct call_stop stop;

	return ptrace_call_stop(tid, &stop) && !stop.is_foreign &&
	       registers_get(registers, tid, stop.call.arch);
}

#ifdef __x86_64__
bool ptrace_get_gs_base(pid_t tid, uint64_t *base)
{
	errno = 0;
	*base = (uint64_t)ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user, regs.gs_base), NULL);
	return !errno;
}

bool ptrace_set_gs_base(pid_t tid, uint64_t base)
{
	return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.gs_base), base) == 0;
}
#endif
