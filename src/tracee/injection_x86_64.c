#include "tracee/injection.h"

#include <string.h>
#include <sys/syscall.h>

#include "tracee/memory.h"
#include "tracee/ptrace.h"

/* Offsets in the code below, which must be the same in every version of iotrace up to the data. */
enum { AFTER_OPEN = 2, AFTER_CALL = 9, DATA = 104 };

/* Nothing in it changes the flags or touches the stack. %rbx has an fd to close, or -1. */
__asm__(".pushsection .rodata\n"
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
extern const uint8_t injection_code[] __attribute__((visibility("hidden")));

bool injection_fits(const uint8_t bytes[INJECTION_SIZE])
{
	static const uint8_t zeros[INJECTION_SIZE];

	return memcmp(bytes, zeros, INJECTION_SIZE) == 0 ||
	       memcmp(bytes, injection_code, DATA) == 0;
}

/* The kernel would restart an interrupted call on the way out of this stop. */
static bool write_code(const struct injection *injection, pid_t tid, uint64_t mask)
{
	const struct user_regs_struct *user = &injection->own.user;
	bool restarts = (int64_t)user->orig_rax >= 0 && is_restart((int64_t)user->rax);
	uint64_t number =
		(int64_t)user->rax == -RESTART_THROUGH_BLOCK ? SYS_restart_syscall : user->orig_rax;
	const uint64_t data[] = {mask,	    restarts ? number : user->rax,
				 user->rdi, user->rsi,
				 user->rdx, user->r10,
				 user->r8,  user->r9,
				 user->rcx, user->r11,
				 user->rbx, restarts ? user->rip - 2 : user->rip};
	uint8_t bytes[INJECTION_SIZE];

	_Static_assert(DATA + sizeof(data) == INJECTION_SIZE, "the data must follow the code");
	memcpy(bytes, injection_code, DATA);
	memcpy(bytes + DATA, data, sizeof(data));
	return memory_write(tid, injection->code, bytes, sizeof(bytes));
}

/* The signals are blocked only once the thread is on its way to unblock them. */
bool injection_begin(struct injection *injection, pid_t pid, pid_t tid, uint64_t code)
{
	uint64_t mask;

	injection->code = code;
	if (!registers_get(&injection->own, tid, ARCH_X86_64) || !ptrace_get_sigmask(tid, &mask))
		return false;
	/* The kernel forgets the sequence once it has seen the thread elsewhere. */
	injection->own.user.rip = ptrace_after_preemption(tid, injection->own.user.rip);

	struct registers landing = injection->own;

	landing.user.rip = code + AFTER_CALL;
	landing.user.orig_rax = landing.user.rbx = UINT64_MAX;
	if (!write_code(injection, tid, mask) || !registers_set(&landing, tid))
		return false;
	remote_begin(&injection->remote, pid, tid, ARCH_X86_64, false);
	injection->remote.after_instruction = code + AFTER_CALL;
	return !injection->remote.gone;
}

int64_t injection_open(struct injection *injection, long number, const uint64_t args[6])
{
	struct remote *remote = &injection->remote;

	remote->after_instruction = injection->code + AFTER_OPEN;

	int64_t fd = remote_call(remote, number, args);

	remote->after_instruction = injection->code + AFTER_CALL;
	remote->own.user.rbx = fd < 0 ? UINT64_MAX : (uint64_t)fd;
	return fd;
}

void injection_close(struct injection *injection)
{
	uint64_t fd = injection->remote.own.user.rbx;

	injection->remote.own.user.rbx = UINT64_MAX;
	REMOTE_CALL(&injection->remote, SYS_close, fd);
}

bool injection_end(struct injection *injection)
{
	static const uint8_t zeros[INJECTION_SIZE];
	struct remote *remote = &injection->remote;

	remote_end_interrupted(remote);
	return !remote->gone && registers_set(&injection->own, remote->tid) &&
	       memory_write(remote->tid, injection->code, zeros, sizeof(zeros));
}
