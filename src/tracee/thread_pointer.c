#include "tracee/thread_pointer.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

uint64_t thread_pointer_get(pid_t tid)
{
#ifdef __aarch64__
	uint64_t pointer;
	struct iovec vector = {&pointer, sizeof(pointer)};

	return ptrace(PTRACE_GETREGSET, tid, (long)NT_ARM_TLS, &vector) < 0 ? 0 : pointer;
#else
	struct user_regs_struct set;

	return ptrace(PTRACE_GETREGS, tid, 0L, &set) < 0 ? 0 : set.fs_base;
#endif
}
