#include "tracee/injection_code.h"

#include <string.h>
#include <sys/syscall.h>

#include "tracee/aarch64.h"
#include "tracee/pstate.h"
#include "tracee/ptrace.h"
#include "tracee/remote.h"

enum { FD_REGISTER = 6, NUMBER = 8, INSTRUCTION_SIZE = 4, BRANCH_REACH = 1 << 27 };

/*
 * Nothing in it changes the flags or touches the stack. x6 has an fd to close, or -1. No register
 * is left to jump through, so the data starts with a branch.
 */
__asm__(".pushsection .rodata\n"
	".globl injection_code\n"
	".balign 8\n"
	"injection_code:\n"
	"	svc 0\n"
	"	mov x6, x0\n"
	"	b 1f\n"
	"	svc 0\n"
	"1:	mov x8, 57\n" /* close */
	"	mov w0, w6\n"
	"	svc 0\n"
	"	mov x8, 135\n" /* rt_sigprocmask(SIG_SETMASK, ...) */
	"	mov x0, 2\n"
	"	adr x1, 2f + 8\n"
	"	mov x2, 0\n"
	"	mov x3, 8\n"
	"	svc 0\n"
	"	ldp x6, x8, [x1, 56]\n"
	"	ldp x4, x5, [x1, 40]\n"
	"	ldp x2, x3, [x1, 24]\n"
	"	ldp x0, x1, [x1, 8]\n"
	"	nop\n"
	"	.org injection_code + 72\n"
	"2:\n"
	".popsection");

bool injection_reaches(uint64_t address, uint64_t ip)
{
	return llabs((int64_t)(ip - address - INJECTION_DATA)) < BRANCH_REACH;
}

/* The kernel has put the thread back at a call that is to restart, but has yet to set x8. */
bool injection_fill(uint8_t bytes[INJECTION_SIZE], uint64_t address,
		    const struct injection_return *way_back)
{
	const struct user_regs_struct *user = &way_back->registers.user;
	uint64_t data[10] = {aarch64_branch(address + INJECTION_DATA, user->pc), way_back->mask};

	_Static_assert(INJECTION_DATA + sizeof(data) == INJECTION_SIZE,
		       "the data must follow the code");
	memcpy(data + 2, user->regs, (FD_REGISTER + 1) * sizeof(*data));
	data[9] = way_back->restart_code == -RESTART_THROUGH_BLOCK ? SYS_restart_syscall
								   : user->regs[NUMBER];
	memcpy(bytes + INJECTION_DATA, data, sizeof(data));
	return injection_reaches(address, user->pc);
}

/* The code has no marks for an indirect branch, which the thread may just have taken. */
void injection_set_fd(struct registers *registers, int64_t fd)
{
	registers->user.regs[FD_REGISTER] = (uint64_t)fd;
	registers->user.pstate &= ~BRANCH_TYPE_BITS;
}

/*
 * The kernel looks at a call's result before the stop, and restarts it with the first argument of
 * the thread's last call. So one more call is made, and turned into the program's at its exit.
 */
void injection_restore_restart(struct remote *remote, const struct injection_return *way_back)
{
	struct registers leaving = way_back->registers;

	if (!way_back->restart_code)
		return;
	REMOTE_CALL(remote, SYS_getpid, leaving.user.regs[0]);
	leaving.number = (int)leaving.user.regs[NUMBER];
	leaving.user.regs[0] = (uint64_t)way_back->restart_code;
	leaving.user.pc += INSTRUCTION_SIZE;
	remote->own = way_back->registers;
	remote->gone = remote->gone || !ptrace_set_sigmask(remote->tid, remote->mask) ||
		       !registers_set(&leaving, remote->tid);
}
