#include "capture/stops/clone_flags.h"

#include <sched.h>
#include <sys/syscall.h>

#include "tracee/memory.h"

static void put_clone_flags(struct task *task, uint64_t flags)
{
	struct registers registers;

	if (task->row->id == CALL_clone3) {
		memory_write(task->tid, task->raw.args[0], &flags, sizeof(flags));
	} else if ((ARCH_NATIVE != ARCH_AARCH64 || flags != task->clone.flags) &&
		   registers_get(&registers, task->tid, task->raw.arch)) {
		/* At the exit, aarch64 has the result in that register. */
		registers_set_arg(&registers, 0, flags);
		registers_set(&registers, task->tid);
	}
}

bool clone_entry(struct task *task)
{
	const struct fd_table *table = task->files.table;

	task->clone.flags = 0;
	task->clone.entered = true;
	if (task->row->id == CALL_vfork)
		task->clone.flags = CLONE_VM | CLONE_VFORK;
	else if (task->row->id == CALL_clone)
		task->clone.flags = task->raw.args[0];
	else if (task->row->id == CALL_clone3)
		task->clone.entered = memory_read(task->tid, task->raw.args[0], &task->clone.flags,
						  sizeof(uint64_t)) == sizeof(uint64_t);
	task->clone.table_changes = table->changers ? UINT64_MAX : table->changes;

	/* Such a child would have the filter and no tracer, and so fail all its I/O. */
	if (!(task->clone.flags & CLONE_UNTRACED))
		return false;
	put_clone_flags(task, task->clone.flags & ~(uint64_t)CLONE_UNTRACED);
	return true;
}

void clone_exit(struct task *task)
{
	if (task->clone.flags & CLONE_UNTRACED)
		put_clone_flags(task, task->clone.flags);
}

uint64_t clone_flags_asked(const struct task *task)
{
	const struct raw_call *raw = &task->raw;

	if (raw->number == SYS_clone3)
		return memory_read_word(task->tid, raw->args[0], sizeof(uint64_t));
	return raw->number == SYS_clone ? raw->args[0] : 0;
}
