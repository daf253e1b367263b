/* x86_64, and i386 under it: PTRACE_GETREGS gives both the 64-bit layout. */
#include "tracee/x86_64.h"

#include <linux/audit.h>

const struct machine x86_64_machine = {
	.arch = ARCH_X86_64,
	.audit = AUDIT_ARCH_X86_64,
	.word = 8,
	.count = 17,
	.sp = 7,
	.fp = 6,
	.ra = 16,
	.preserved = 0xf048, /* rbx, rbp, r12 to r15 */
};

const struct machine i386_machine = {
	.arch = ARCH_I386,
	.audit = AUDIT_ARCH_I386,
	.word = 4,
	.count = 9,
	.sp = 4,
	.fp = 5,
	.ra = 8,
	.preserved = 0xe8, /* ebx, ebp, esi, edi */
};

#ifdef __x86_64__
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <ucontext.h>

enum {
	CODE_SEGMENT_32 = 0x23,
	INT_0X80 = 0x80cd,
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

static pid_t stand_in_tid;
static struct user_regs_struct stand_in;

void x86_64_stand_in(pid_t tid, const struct user_regs_struct *user)
{
	stand_in_tid = tid;
	if (tid)
		stand_in = *user;
}

static bool get_registers(struct registers *registers, pid_t tid)
{
	if (tid == stand_in_tid)
		registers->user = stand_in;
	return tid == stand_in_tid || ptrace(PTRACE_GETREGS, tid, NULL, &registers->user) == 0;
}

static bool set_registers(const struct registers *registers, pid_t tid)
{
	return ptrace(PTRACE_SETREGS, tid, NULL, &registers->user) == 0;
}

static uint64_t get_ip(const struct registers *registers)
{
	return registers->user.rip;
}

static uint64_t get_sp(const struct registers *registers)
{
	return registers->user.rsp;
}

static void set_ip(struct registers *registers, uint64_t ip)
{
	registers->user.rip = ip;
}

static void set_sp(struct registers *registers, uint64_t sp)
{
	registers->user.rsp = sp;
}

static int64_t get_result(const struct registers *registers)
{
	return registers->arch == ARCH_I386 ? (int32_t)registers->user.rax
					    : (int64_t)registers->user.rax;
}

static void set_result(struct registers *registers, int64_t result)
{
	registers->user.rax = (uint64_t)result;
}

static void set_arg(struct registers *registers, size_t index, uint64_t value)
{
	memcpy((char *)&registers->user + arg_offset(registers->arch, index), &value,
	       sizeof(value));
}

static void set_number(struct registers *registers, int number)
{
	registers->user.orig_rax = (uint64_t)(int64_t)number;
}

static void return_from(struct registers *registers, const struct raw_call *call, int64_t result)
{
	/* Only the low halves: a 64-bit program that used int $0x80 owns the rest. */
	for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
		memcpy((char *)&registers->user + arg_offset(call->arch, i), &call->args[i],
		       arch_word_size(call->arch));
	registers->user.rip = call->ip;
	set_result(registers, result);
	set_number(registers, -1);
}

static void rerun(struct registers *registers, const struct raw_call *call)
{
	return_from(registers, call, (int64_t)call->number);
	registers->user.rip -= 2; /* the size of both syscall and int $0x80 */
}

static bool leaving_call(const struct registers *registers, struct raw_call *call)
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

/* A 64-bit program can make i386's calls too. */
static bool is_i386_call(const struct user_regs_struct *user, pid_t tid)
{
	if (user->cs == CODE_SEGMENT_32)
		return true;
	if ((int32_t)user->orig_rax < 0)
		return false;

	/* The word that ends with the instruction, unless that would begin on another page. */
	unsigned before = user->rip % PAGE_SIZE - 1 < sizeof(long) - 1 ? 0 : sizeof(long) - 2;
	unsigned long code =
		(unsigned long)ptrace(PTRACE_PEEKTEXT, tid, user->rip - 2 - before, NULL);

	return (uint16_t)(code >> before * 8) == INT_0X80;
}

/* The kernel presets the result to ENOSYS before the entry stop. */
static bool get_call(struct call_stop *stop, pid_t tid, bool in_call)
{
	struct registers registers;
	const struct user_regs_struct *user = &registers.user;

	if (!get_registers(&registers, tid))
		return false;
	registers.arch = is_i386_call(user, tid) ? ARCH_I386 : ARCH_X86_64;
	*stop = (struct call_stop){
		.kind = in_call || get_result(&registers) != -ENOSYS ? CALL_STOP_EXIT
								     : CALL_STOP_ENTRY,
		.call = {.arch = registers.arch,
			 .number = UINT64_MAX,
			 .ip = user->rip,
			 .sp = user->rsp},
		.result = get_result(&registers),
	};
	leaving_call(&registers, &stop->call);
	return true;
}

static uint64_t saved_ip_address(const struct registers *registers, size_t *size)
{
	const struct user_regs_struct *user = &registers->user;
	uint64_t address = user->rdx + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]);

	*size = sizeof(uint64_t);
	if (user->cs == CODE_SEGMENT_32) {
		/* Only an SA_SIGINFO handler is passed its ucontext, in ecx. */
		address = (uint32_t)user->rcx ? (uint32_t)user->rcx + I386_CONTEXT_IN_UCONTEXT
					      : user->rsp + I386_CONTEXT_IN_FRAME;
		address += I386_IP_IN_CONTEXT;
		*size = sizeof(uint32_t);
	}
	return address;
}

static void from_i386(struct dwarf_registers *registers, const void *set)
{
	enum { EBX, ECX, EDX, ESI, EDI, EBP, EAX, EIP = 12, ESP = 15, WORDS = 17 };
	static const uint8_t order[] = {EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP};
	uint32_t words[WORDS];

	memcpy(words, set, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		registers->value[i] = words[order[i]];
	registers->machine = &i386_machine;
	registers->ip = words[EIP];
}

/* Unlike PTRACE_GETREGS, this request tells 32-bit code by giving a shorter set. */
static bool get_dwarf(struct dwarf_registers *registers, pid_t tid)
{
	struct user_regs_struct set = stand_in;
	struct iovec vector = {&set, sizeof(set)};

	if (tid != stand_in_tid && ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &vector) < 0)
		return false;
	if (vector.iov_len < sizeof(set)) {
		from_i386(registers, &set);
		return true;
	}
	*registers = (struct dwarf_registers){
		.machine = &x86_64_machine,
		.ip = set.rip,
		.value = {set.rax, set.rdx, set.rcx, set.rbx, set.rsi, set.rdi, set.rbp, set.rsp,
			  set.r8, set.r9, set.r10, set.r11, set.r12, set.r13, set.r14, set.r15,
			  set.rip},
	};
	return true;
}

const struct architecture x86_64_architecture = {
	.get = get_registers,
	.set = set_registers,
	.get_dwarf = get_dwarf,
	.get_call = get_call,
	.ip = get_ip,
	.sp = get_sp,
	.result = get_result,
	.set_ip = set_ip,
	.set_sp = set_sp,
	.set_result = set_result,
	.set_arg = set_arg,
	.set_number = set_number,
	.rerun = rerun,
	.return_from = return_from,
	.saved_ip_address = saved_ip_address,
	.leaving_call = leaving_call,
};
#endif
