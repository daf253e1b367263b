#include "tracee/ptrace.h"

#include <errno.h>
#include <sys/ptrace.h>
/* After libc's header, whose names it would otherwise spoil. Not every libc has its structs. */
#include <linux/ptrace.h>

#include "base/kernel.h"

static bool lacks_syscall_info;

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
	if (ptrace(PTRACE_LISTEN, tid, NULL, NULL) < 0 && !ptrace_task_was_killed())
		ptrace_continue_to_call(tid, 0);
}

void ptrace_interrupt(pid_t tid)
{
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

bool ptrace_get_siginfo(pid_t tid, siginfo_t *info)
{
	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, info) < 0)
		return false;
	if (info->si_signo != SIGTRAP || info->si_code != (SIGTRAP | PTRACE_EVENT_EXIT << 8))
		return true;
	errno = ESRCH;
	return false;
}

bool ptrace_event_message(pid_t tid, unsigned long *message)
{
	siginfo_t info;

	return ptrace(PTRACE_GETEVENTMSG, tid, NULL, message) == 0 &&
	       ptrace_get_siginfo(tid, &info);
}

bool ptrace_exits_with_zero(pid_t tid)
{
	unsigned long status;

	return ptrace(PTRACE_GETEVENTMSG, tid, NULL, &status) == 0 && status == 0;
}

bool ptrace_set_siginfo(pid_t tid, const siginfo_t *info)
{
	return ptrace(PTRACE_SETSIGINFO, tid, NULL, info) == 0;
}

size_t ptrace_pending_signals(pid_t tid, siginfo_t pending[MAX_PENDING_SIGNALS])
{
	struct ptrace_peeksiginfo_args range = {.nr = MAX_PENDING_SIGNALS};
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

static bool read_syscall_info(pid_t tid, struct call_stop *stop)
{
	struct ptrace_syscall_info info = {0};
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

/* Like the kernel, this knows the kind of a stop by its siginfo. */
static bool read_call_registers(pid_t tid, bool in_call, struct call_stop *stop)
{
	siginfo_t info;
	unsigned long data;

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) < 0 ||
	    !registers_get_call(stop, tid, in_call))
		return false;
	if (info.si_signo == SIGTRAP && info.si_code == (SIGTRAP | PTRACE_EVENT_SECCOMP << 8)) {
		if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &data) < 0)
			return false;
		stop->kind = CALL_STOP_SECCOMP;
		stop->filter_data = (uint32_t)data;
	} else if (info.si_signo != SIGTRAP || info.si_code != SYSCALL_STOP_SIGNAL) {
		stop->kind = CALL_STOP_NONE;
	}
	return true;
}

static bool is_x32_entry(const struct call_stop *stop)
{
	return (stop->kind == CALL_STOP_ENTRY || stop->kind == CALL_STOP_SECCOMP) &&
	       stop->call.arch == ARCH_X86_64 && stop->call.number >= X32_FIRST_CALL &&
	       stop->call.number <= X32_LAST_CALL;
}

bool ptrace_call_stop(pid_t tid, bool in_call, struct call_stop *stop)
{
	if (!lacks_syscall_info && !read_syscall_info(tid, stop)) {
		if (ptrace_task_was_killed())
			return false;
		lacks_syscall_info = true;
	}
	if (lacks_syscall_info && !read_call_registers(tid, in_call, stop))
		return false;
	stop->is_foreign = stop->is_foreign || is_x32_entry(stop);
	return true;
}

bool ptrace_has_syscall_info(void)
{
	return !lacks_syscall_info;
}

bool ptrace_registers(pid_t tid, struct registers *registers)
{
	struct call_stop stop;

	return ptrace_call_stop(tid, false, &stop) && !stop.is_foreign &&
	       registers_get(registers, tid, stop.call.arch);
}

static uint64_t peek(pid_t tid, uint64_t address)
{
	errno = 0;

	uint64_t word = (uint64_t)ptrace(PTRACE_PEEKDATA, tid, address, NULL);

	return errno ? 0 : word;
}

/* The second word of struct rseq points to the section: flags, start, length and abort address. */
uint64_t ptrace_after_preemption(pid_t tid, uint64_t ip)
{
	enum { GET_RSEQ_CONFIGURATION = 0x420f /* Linux 5.13 */ };
	uint64_t configuration[3] = {0};

	if (ptrace((int)GET_RSEQ_CONFIGURATION, tid, sizeof(configuration), configuration) < 0 ||
	    !configuration[0])
		return ip;

	uint64_t section = peek(tid, configuration[0] + 8);

	return section && ip - peek(tid, section + 8) < peek(tid, section + 16)
		       ? peek(tid, section + 24)
		       : ip;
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
