#include "tracee/thread_pointer.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "tracee/registers.h"

uint64_t thread_pointer_get(pid_t tid)
{
#ifdef __aarch64__
	uint64_t pointer;
	struct iovec vector = {&pointer, sizeof(pointer)};

	return ptrace(PTRACE_GETREGSET, tid, (long)NT_ARM_TLS, &vector) < 0 ? 0 : pointer;
#else
	struct registers registers;

	return registers_get(&registers, tid, ARCH_X86_64) ? registers.user.fs_base : 0;
#endif
}
