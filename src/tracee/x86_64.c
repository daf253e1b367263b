/* x86_64, and i386 under it: PTRACE_GETREGS gives both the 64-bit layout. */
#include "tracee/registers.h"

#ifdef __x86_64__
#include <sys/ptrace.h>
#include <ucontext.h>

enum {
	CODE_SEGMENT_32 = 0x23,
	/* In i386's signal frames. */
	I386_CONTEXT_IN_FRAME = 8,
	I386_CONTEXT_IN_UCONTEXT = 20,
	I386_IP_IN_CONTEXT = 56,
};

static size_t arg_offset(enum arch arch, size_t index)
{
#define AT(name) offsetof(struct user_regs_struct, name)
	static const size_t offsets[][6] = {
		[ARCH_X86_64] = {AT(rdi), AT(rsi), AT(rdx), AT(r10), AT(r8), AT(r9)},
		[ARCH_I386] = {AT(rbx), AT(rcx), AT(rdx), AT(rsi), AT(rdi), AT(rbp)},
	};
#undef AT

	return offsets[arch][index];
}

bool registers_get(struct registers *registers, pid_t tid, enum arch arch)
{
	registers->arch = arch;
	return ptrace(PTRACE_GETREGS, tid, NULL, &registers->user) == 0;
}

bool registers_set(const struct registers *registers, pid_t tid)
{
	return ptrace(PTRACE_SETREGS, tid, NULL, &registers->user) == 0;
}

uint64_t registers_ip(const struct registers *registers)
{
	return registers->user.rip;
}

uint64_t registers_sp(const struct registers *registers)
{
	return registers->user.rsp;
}

void registers_set_ip(struct registers *registers, uint64_t ip)
{
	registers->user.rip = ip;
}

int64_t registers_result(const struct registers *registers)
{
	return registers->arch == ARCH_I386 ? (int32_t)registers->user.rax
					    : (int64_t)registers->user.rax;
}

void registers_set_result(struct registers *registers, int64_t result)
{
	registers->user.rax = (uint64_t)result;
}

void registers_set_arg(struct registers *registers, size_t index, uint64_t value)
{
	memcpy((char *)&registers->user + arg_offset(registers->arch, index), &value,
	       sizeof(value));
}

void registers_set_number(struct registers *registers, int number)
{
	registers->user.orig_rax = (uint64_t)(int64_t)number;
}

void registers_return(struct registers *registers, const struct raw_call *call, int64_t result)
{
	/* Only the low halves: a 64-bit program that used int $0x80 owns the rest. */
	for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
		memcpy((char *)&registers->user + arg_offset(call->arch, i), &call->args[i],
		       arch_word_size(call->arch));
	registers->user.rip = call->ip;
	registers_set_result(registers, result);
	registers_set_number(registers, -1);
}

void registers_rerun(struct registers *registers, const struct raw_call *call)
{
	registers_return(registers, call, (int64_t)call->number);
	registers->user.rip -= 2; /* the size of both syscall and int $0x80 */
}

bool registers_leaving_call(const struct registers *registers, struct raw_call *call)
{
	if ((int32_t)registers->user.orig_rax < 0)
		return false;
	*call = (struct raw_call){
		.arch = registers->arch,
		.number = (uint32_t)registers->user.orig_rax,
		.ip = registers->user.rip,
		.sp = registers->user.rsp,
	};
	for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
		memcpy(&call->args[i], (const char *)&registers->user + arg_offset(call->arch, i),
		       arch_word_size(call->arch));
	return true;
}

uint64_t registers_signal_return_ip(const struct registers *registers, struct memory *memory)
{
	const struct user_regs_struct *user = &registers->user;
	uint64_t address = user->rdx + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]);
	size_t size = sizeof(uint64_t);
	uint64_t ip = 0;

	if (user->cs == CODE_SEGMENT_32) {
		/* Only an SA_SIGINFO handler is passed its ucontext, in ecx. */
		address = (uint32_t)user->rcx ? (uint32_t)user->rcx + I386_CONTEXT_IN_UCONTEXT
					      : user->rsp + I386_CONTEXT_IN_FRAME;
		address += I386_IP_IN_CONTEXT;
		size = sizeof(uint32_t);
	}
	return memory->read(memory, address, &ip, size) == size ? ip : 0;
}

uint64_t untagged_address(uint64_t address)
{
	return address;
}
#endif
