#include "tracee/thread_pointer.h"

#include "tracee/aarch64.h"
#include "tracee/registers.h"

uint64_t thread_pointer_get(pid_t tid)
{
#ifdef __aarch64__
	return aarch64_thread_pointer(tid);
#else
	struct registers registers;

	return registers_get(&registers, tid, ARCH_X86_64) ? registers.user.fs_base : 0;
#endif
}
