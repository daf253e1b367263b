#include "unwind/registers.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

const struct machine *machine_of(enum arch arch)
{
	static const struct machine machines[ARCH_COUNT] = {
		/* rbx, rbp, r12 to r15 */
		[ARCH_X86_64] = {ARCH_X86_64, .word = 8, .count = 17, .sp = 7, .fp = 6, .ra = 16,
				 .preserved = 0xf048},
		/* ebx, ebp, esi, edi */
		[ARCH_I386] = {ARCH_I386, .word = 4, .count = 9, .sp = 4, .fp = 5, .ra = 8,
			       .preserved = 0xe8},
		/* x19 to x29 */
		[ARCH_AARCH64] = {ARCH_AARCH64, .word = 8, .count = 32, .sp = 31, .fp = 29,
				  .ra = 30, .preserved = 0x3ff80000},
	};

	return &machines[arch];
}

/* Returns the size of the set, or 0. */
static size_t read_set(pid_t tid, uintptr_t type, void *to, size_t size)
{
	struct iovec set = {to, size};

	return ptrace(PTRACE_GETREGSET, tid, (void *)type, &set) < 0 ? 0 : set.iov_len;
}

#ifdef __x86_64__

static void from_i386(struct registers *registers, const void *set)
{
	enum { EBX, ECX, EDX, ESI, EDI, EBP, EAX, EIP = 12, ESP = 15, WORDS = 17 };
	static const uint8_t order[] = {EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP};
	uint32_t words[WORDS];

	memcpy(words, set, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		registers->value[i] = words[order[i]];
	registers->machine = machine_of(ARCH_I386);
	registers->ip = words[EIP];
}

bool registers_read(struct registers *registers, pid_t tid)
{
	struct user_regs_struct set;
	size_t size = read_set(tid, NT_PRSTATUS, &set, sizeof(set));

	if (!size)
		return false;
	if (size < sizeof(set)) {
		from_i386(registers, &set);
		return true;
	}
	*registers = (struct registers){
		.machine = machine_of(ARCH_X86_64),
		.ip = set.rip,
		.value = {set.rax, set.rdx, set.rcx, set.rbx, set.rsi, set.rdi, set.rbp, set.rsp,
			  set.r8, set.r9, set.r10, set.r11, set.r12, set.r13, set.r14, set.r15,
			  set.rip},
	};
	return true;
}

uint64_t registers_signature_mask(UNUSED pid_t tid)
{
	return 0;
}

#else

bool registers_read(struct registers *registers, pid_t tid)
{
	struct user_regs_struct set;

	/* A shorter set is a 32-bit Arm task's, whose calls are not decoded either. */
	if (read_set(tid, NT_PRSTATUS, &set, sizeof(set)) != sizeof(set))
		return false;
	registers->machine = machine_of(ARCH_AARCH64);
	registers->ip = set.pc;
	memcpy(registers->value, set.regs, sizeof(set.regs));
	registers->value[registers->machine->sp] = set.sp;
	return true;
}

uint64_t registers_signature_mask(pid_t tid)
{
	struct {
		uint64_t data, code;
	} masks;

	return read_set(tid, NT_ARM_PAC_MASK, &masks, sizeof(masks)) ? masks.code : 0;
}

#endif
