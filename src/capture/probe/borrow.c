#include "capture/probe/borrow.h"

#include <seccomp.h>

#include "tracee/mappings.h"
#include "tracee/memory.h"

enum { RED_ZONE = 128, STACK_ALIGNMENT = 16, MAX_VDSO_SIZE = 1 << 16 };

/* The address just after a system call instruction, or 0. The vDSO has one, for its slow paths. */
static uint64_t find_instruction(pid_t tid, enum arch arch)
{
	static const char *const instructions[] = {[ARCH_X86_64] = "\x0f\x05",
						   [ARCH_I386] = "\xcd\x80",
						   [ARCH_AARCH64] = "\x01\x00\x00\xd4"};
	size_t length = arch == ARCH_AARCH64 ? 4 : 2;
	AUTO_MAPPINGS struct mappings mappings = {0};
	AUTO_FREE char *code = xmalloc(MAX_VDSO_SIZE);

	mappings_read(&mappings, tid);
	for (size_t i = 0; i < mappings.count; i++) {
		const struct mapping *area = &mappings.items[i];

		if (strcmp(area->path, "[vdso]") != 0)
			continue;

		size_t size = memory_read(tid, area->start, code,
					  MIN(area->end - area->start, (uint64_t)MAX_VDSO_SIZE));

		for (size_t at = 0; at + length <= size; at += arch == ARCH_AARCH64 ? length : 1)
			if (memcmp(code + at, instructions[arch], length) == 0)
				return area->start + at + length;
	}
	return 0;
}

bool borrow_sigaction(struct task *task, enum arch arch, struct raw_action *action, bool set)
{
	int number = seccomp_syscall_resolve_name_arch(arch_to_audit(arch), "rt_sigaction");
	size_t size = raw_action_size(arch);
	pid_t tid = task->tid;
	struct raw_action covered;
	struct registers own;
	struct remote remote;

	if (!registers_get(&own, tid, arch))
		return false;

	uint64_t place = (registers_sp(&own) - RED_ZONE - size) & -(uint64_t)STACK_ALIGNMENT;
	uint64_t after_instruction = find_instruction(tid, arch);

	if (!after_instruction || memory_read(tid, place, &covered, size) < size)
		return false;
	remote_begin(&remote, task->process->pid, tid, arch, false);
	remote.after_instruction = after_instruction;

	bool done = memory_write(tid, place, action, size) &&
		    REMOTE_CALL(&remote, number, SIGTRAP, set ? place : 0, set ? 0 : place,
				sizeof(uint64_t)) == 0 &&
		    memory_read(tid, place, action, size) == size;

	memory_write(tid, place, &covered, size);
	remote_end_interrupted(&remote);
	return done;
}
