/* Usage: without FEATURE COMMAND...     Runs it as on a system that lacks or refuses FEATURE. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>

#include "scenario.h"

/* The call fails if its first argument, under `mask`, is `request`. */
static void refuse(unsigned number, unsigned mask, unsigned request, unsigned error)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, request, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		    &(struct sock_fprog){COUNT_OF(code), code}) == 0);
	CHECK(execvp(arguments[0], arguments) == 0);
}

static void syscall_info(void)
{
	refuse(SYS_ptrace, ~0U, 0x420e, EIO);
}

static void signal_info(void)
{
	refuse(SYS_ptrace, ~0U, 0x4202, EIO);
}

static void event_message(void)
{
	refuse(SYS_ptrace, ~0U, 0x4201, EIO);
}

static void borrowed_fds(void)
{
	refuse(SYS_pidfd_getfd, 0, 0, EPERM);
}

/* Each ioctl does nothing and succeeds. */
static void ioctls(void)
{
	refuse(SYS_ioctl, 0, 0, 0);
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{"PTRACE_GET_SYSCALL_INFO", syscall_info},
		{"PTRACE_GETSIGINFO", signal_info},
		{"PTRACE_GETEVENTMSG", event_message},
		{"pidfd_getfd", borrowed_fds},
		{"ioctl", ioctls},
	};

	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
