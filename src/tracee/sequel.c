#include "tracee/sequel.h"

#include <string.h>

#include "tracee/code_segment.h"
#include "tracee/injection_code.h"
#include "tracee/memory.h"

enum { CODE_SIZE = 64, RED_ZONE = 128, STACK_ALIGNMENT = 16 };

/* What the code finds at the stack pointer. */
struct way_back {
	uint64_t done, args[6], number, ip, sp;
};

/* Neither form changes the flags. An error in the rest counts as no bytes, as in the kernel. */
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"sequel_code:\n"
#ifdef __x86_64__
	"	syscall\n"
	"	mov %rax, %rcx\n"
	"	bswap %rcx\n"
	"	movzbl %cl, %ecx\n"
	"	jrcxz 1f\n"
	"	mov $0, %eax\n"
	"1:	pop %rcx\n"
	"	lea (%rax, %rcx), %rax\n"
	"	.irp name, rdi, rsi, rdx, r10, r8, r9, rcx, rcx, rsp\n"
	"	pop %\\name\n"
	"	.endr\n"
	"	jmp *%rcx\n"
#else
	/* A branch needs a register, and calls are free to change x17. */
	"	svc 0\n"
	"	bic x0, x0, x0, asr 63\n"
	"	ldr x1, [sp]\n"
	"	add x0, x0, x1\n"
	"	ldp x1, x2, [sp, 16]\n"
	"	ldp x3, x4, [sp, 32]\n"
	"	ldp x5, x8, [sp, 48]\n"
	"	ldr x17, [sp, 64]\n"
	"	add sp, sp, 80 + 128\n"
	"	ret x17\n"
#endif
	"	.org sequel_code + 64, 0\n"
	".popsection");
extern const uint8_t sequel_code[CODE_SIZE] __attribute__((visibility("hidden")));

#ifdef __x86_64__
enum { CALL_SIZE = 2 };
#else
enum { CALL_SIZE = 4 };
#endif

_Static_assert(sizeof(struct way_back) == 80 && (80 + RED_ZONE) % STACK_ALIGNMENT == 0,
	       "the code must match");

static const uint8_t zeros[CODE_SIZE];

/* The very end of the page is for injections. */
struct sequel sequel_place(pid_t tid)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	uint8_t bytes[CODE_SIZE];

	if (!mappings_read(&mappings, tid))
		return (struct sequel){0};
	for (size_t i = 0; i < mappings.count; i++) {
		uint64_t code =
			segment_spare_end(tid, &mappings.items[i], INJECTION_SIZE + CODE_SIZE);

		if (!code || memory_read(tid, code, bytes, sizeof(bytes)) < sizeof(bytes))
			continue;
		if (memcmp(bytes, sequel_code, sizeof(bytes)) == 0)
			return (struct sequel){code, false};
		if (memcmp(bytes, zeros, sizeof(bytes)) == 0 &&
		    memory_write(tid, code, sequel_code, sizeof(bytes)))
			return (struct sequel){code, true};
	}
	return (struct sequel){0};
}

void sequel_wipe(struct sequel sequel, pid_t tid)
{
	if (sequel.is_ours)
		memory_write(tid, sequel.code, zeros, sizeof(zeros));
}

void sequel_rerun(struct sequel sequel, struct registers *registers, pid_t tid,
		  const struct raw_call *original, uint64_t done, const struct raw_call *rest)
{
	struct way_back way = {done, {0}, original->number, original->ip, original->sp};
	uint64_t sp = original->sp - RED_ZONE - sizeof(way);
	struct raw_call moved = *rest;

	memcpy(way.args, original->args, sizeof(way.args));
	if (sequel.code && memory_write(tid, sp, &way, sizeof(way))) {
		moved.ip = sequel.code + CALL_SIZE;
		registers_set_sp(registers, sp);
	}
	registers_rerun(registers, &moved);
}
