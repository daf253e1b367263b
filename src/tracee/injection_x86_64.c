#include "tracee/injection_code.h"

#include <string.h>
#include <sys/syscall.h>

/* Nothing in it changes the flags or touches the stack. %rbx has an fd to close, or -1. */
__asm__(".pushsection .rodata\n"
	".globl injection_code\n"
	"injection_code:\n"
	"	syscall\n"
	"	mov %rax, %rbx\n"
	"	jmp 1f\n"
	"	syscall\n"
	"1:	mov $3, %eax\n" /* close */
	"	mov %ebx, %edi\n"
	"	syscall\n"
	"	mov $14, %eax\n" /* rt_sigprocmask(SIG_SETMASK, ...) */
	"	mov $2, %edi\n"
	"	lea 2f(%rip), %rsi\n"
	"	mov $0, %edx\n"
	"	mov $8, %r10d\n"
	"	syscall\n"
	"	mov %rsi, %rbx\n"
	"	mov 8(%rbx), %rax\n"
	"	mov 16(%rbx), %rdi\n"
	"	mov 24(%rbx), %rsi\n"
	"	mov 32(%rbx), %rdx\n"
	"	mov 40(%rbx), %r10\n"
	"	mov 48(%rbx), %r8\n"
	"	mov 56(%rbx), %r9\n"
	"	mov 64(%rbx), %rcx\n"
	"	mov 72(%rbx), %r11\n"
	"	mov 80(%rbx), %rbx\n"
	"	jmp *2f + 88(%rip)\n"
	"	.org injection_code + 104, 0\n"
	"2:\n"
	".popsection");

/* The kernel would restart an interrupted call on the way out of this stop. */
bool injection_fill(uint8_t bytes[INJECTION_SIZE], uint64_t address UNUSED,
		    const struct injection_return *way_back)
{
	const struct user_regs_struct *user = &way_back->registers.user;
	bool restarts = (int64_t)user->orig_rax >= 0 && is_restart((int64_t)user->rax);
	uint64_t number =
		(int64_t)user->rax == -RESTART_THROUGH_BLOCK ? SYS_restart_syscall : user->orig_rax;
	const uint64_t data[] = {way_back->mask, restarts ? number : user->rax,
				 user->rdi,	 user->rsi,
				 user->rdx,	 user->r10,
				 user->r8,	 user->r9,
				 user->rcx,	 user->r11,
				 user->rbx,	 restarts ? user->rip - 2 : user->rip};

	_Static_assert(INJECTION_DATA + sizeof(data) == INJECTION_SIZE,
		       "the data must follow the code");
	memcpy(bytes + INJECTION_DATA, data, sizeof(data));
	return true;
}

bool injection_reaches(uint64_t address UNUSED, uint64_t ip UNUSED)
{
	return true;
}

void injection_set_fd(struct registers *registers, int64_t fd)
{
	registers->user.rbx = (uint64_t)fd;
}

/* Here it goes by the registers, after the stop. */
void injection_restore_restart(struct remote *remote UNUSED,
			       const struct injection_return *way_back UNUSED)
{
}
