#include "tracee/registers.h"

#ifdef __aarch64__
#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <ucontext.h>

static bool transfer(enum __ptrace_request request, pid_t tid, long set, const void *data,
		     size_t size)
{
	struct iovec vector = {(void *)data, size};

	return ptrace(request, tid, set, &vector) == 0;
}

bool registers_get(struct registers *registers, pid_t tid, enum arch arch)
{
	registers->arch = arch;
	return transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &registers->user,
			sizeof(registers->user)) &&
	       transfer(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &registers->number, sizeof(int));
}

bool registers_set(const struct registers *registers, pid_t tid)
{
	return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &registers->user,
			sizeof(registers->user)) &&
	       transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &registers->number, sizeof(int));
}

uint64_t registers_ip(const struct registers *registers)
{
	return registers->user.pc;
}

uint64_t registers_sp(const struct registers *registers)
{
	return registers->user.sp;
}

void registers_set_ip(struct registers *registers, uint64_t ip)
{
	registers->user.pc = ip;
}

int64_t registers_result(const struct registers *registers)
{
	return (int64_t)registers->user.regs[0];
}

void registers_set_result(struct registers *registers, int64_t result)
{
	registers->user.regs[0] = (uint64_t)result;
}

void registers_set_arg(struct registers *registers, size_t index, uint64_t value)
{
	registers->user.regs[index] = value;
}

void registers_set_number(struct registers *registers, int number)
{
	registers->number = number;
}

void registers_return(struct registers *registers, const struct raw_call *call, int64_t result)
{
	memcpy(registers->user.regs, call->args, sizeof(call->args));
	registers->user.regs[0] = (uint64_t)result;
	registers->user.regs[8] = call->number;
	registers->user.pc = call->ip;
	registers->number = -1;
}

void registers_rerun(struct registers *registers, const struct raw_call *call)
{
	registers_return(registers, call, (int64_t)call->args[0]);
	registers->user.pc -= 4;
}

uint64_t registers_signal_return_ip(const struct registers *registers, struct memory *memory)
{
	uint64_t address =
		registers->user.sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.pc);
	uint64_t ip;

	return memory->read(memory, address, &ip, sizeof(ip)) == sizeof(ip) ? ip : 0;
}

uint64_t untagged_address(uint64_t address)
{
	return address & (UINT64_MAX >> 8);
}
#endif
