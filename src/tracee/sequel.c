#include "tracee/sequel.h"

#include <string.h>

#include "tracee/aarch64.h"
#include "tracee/code_segment.h"
#include "tracee/injection_code.h"
#include "tracee/memory.h"

enum { RED_ZONE = 128, STACK_ALIGNMENT = 16 };
/* The code is the same everywhere up to FIXED_SIZE. */
#ifdef __x86_64__
enum { CALL_SIZE = 2, FIXED_SIZE = 64, CODE_SIZE = 64 };
#else
enum { CALL_SIZE = 4, ANY_ENDING = 36, FIXED_SIZE = 48, CODE_SIZE = 120 };
#endif

/* What the code finds at the stack pointer. */
struct way_back {
	uint64_t done, args[6], number, ip;
	uint64_t last; /* the stack pointer; on aarch64, where the code goes on */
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
	"	.org sequel_code + 64, 0\n"
#else
	"	svc 0\n"
	"	bic x0, x0, x0, asr 63\n"
	"	ldr x1, [sp]\n"
	"	add x0, x0, x1\n"
	"	ldp x1, x2, [sp, 16]\n"
	"	ldp x3, x4, [sp, 32]\n"
	"	ldr x5, [sp, 48]\n"
	"	ldr x8, [sp, 72]\n"
	"	ret x8\n"
	"	ldp x8, x17, [sp, 56]\n"
	"	add sp, sp, 80 + 128\n"
	"	ret x17\n"
	"	.org sequel_code + 120, 0\n"
#endif
	".popsection");
extern const uint8_t sequel_code[CODE_SIZE] __attribute__((visibility("hidden")));

_Static_assert(sizeof(struct way_back) == 80 && (80 + RED_ZONE) % STACK_ALIGNMENT == 0,
	       "the code must match");

static const uint8_t zeros[CODE_SIZE];

/* The very end of the page is for injections. */
struct sequel sequel_place(pid_t tid)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	uint8_t bytes[CODE_SIZE];
	struct registers registers;

	if (!mappings_read(&mappings, tid) || !registers_get(&registers, tid, ARCH_NATIVE))
		return (struct sequel){0};
	for (size_t i = 0; i < mappings.count; i++) {
		uint64_t code =
			segment_spare_end(tid, &mappings.items[i], INJECTION_SIZE + CODE_SIZE);

		if (!code || !injection_reaches(code, registers_ip(&registers)) ||
		    memory_read(tid, code, bytes, sizeof(bytes)) < sizeof(bytes))
			continue;
		if (memcmp(bytes, sequel_code, FIXED_SIZE) == 0)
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

#ifdef __x86_64__
static uint64_t last_word(struct sequel sequel UNUSED, pid_t tid UNUSED,
			  const struct raw_call *call)
{
	return call->sp;
}
#else
/*
 * A system call keeps every register, so each site gets an ending with a branch of its own. The one
 * that serves any site is a last resort, since it spoils x17.
 */
static uint64_t last_word(struct sequel sequel, pid_t tid, const struct raw_call *call)
{
	uint32_t found[3];

	for (uint64_t at = sequel.code + FIXED_SIZE;
	     sequel.code && injection_reaches(at, call->ip) && at < sequel.code + CODE_SIZE;
	     at += sizeof(found)) {
		const uint32_t ending[] = {
			0xd2800008 | (uint32_t)call->number << 5, /* mov x8 */
			0x910343ff,				  /* add sp, sp, 80 + 128 */
			aarch64_branch(at + 2 * sizeof(*found), call->ip),
		};

		if (memory_read(tid, at, found, sizeof(found)) == sizeof(found) &&
		    (found[0] ? memcmp(found, ending, sizeof(found)) == 0
			      : memory_write(tid, at, ending, sizeof(ending))))
			return at;
	}
	return sequel.code + ANY_ENDING;
}
#endif

bool sequel_rerun(struct sequel sequel, struct registers *registers, pid_t tid,
		  const struct raw_call *original, uint64_t done, const struct raw_call *rest)
{
	struct way_back way = {
		done, {0}, original->number, original->ip, last_word(sequel, tid, original)};
	uint64_t sp = original->sp - RED_ZONE - sizeof(way);
	struct raw_call moved = *rest;

	memcpy(way.args, original->args, sizeof(way.args));
	if (sequel.code && memory_write(tid, sp, &way, sizeof(way))) {
		moved.ip = sequel.code + CALL_SIZE;
		registers_set_sp(registers, sp);
	}
	registers_rerun(registers, &moved);
	return moved.ip != rest->ip;
}
