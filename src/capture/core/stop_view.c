#include "capture/core/stop_view.h"

#include <errno.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "capture/core/task.h"
#include "event/arguments.h"
#include "tracee/endpoint.h"
#include "tracee/fd_facts.h"
#include "tracee/memory.h"
#include "tracee/pages.h"
#include "tracee/proc.h"

#define FUSE_DEVICE makedev(10, 229)

static struct task *task_of(struct view *view)
{
	return container_of(view, struct task, view);
}

static void explain_denial(struct task *task)
{
	if ((errno == EPERM || errno == EACCES) && task_is_reported(task) &&
	    !task_is_exiting(task) && tracer_first_time(task->tracer, NOTICE_NOT_DUMPABLE))
		notice("process %d is not dumpable (it is setuid or unreadable, or asked to be), so its "
		       "strings and new files show as addresses and numbers; trace it as root to see them",
		       task->process->pid);
}

static size_t read_memory(struct memory *memory, uint64_t address, void *into, size_t size)
{
	struct task *task = task_of(container_of(memory, struct view, memory));

	if (task->tracer->serves_fuse)
		size = pages_before_fuse(&task->tracer->mounts, task->tid,
					 untagged_address(address), size);

	size_t done = size ? memory_read(task->tid, address, into, size) : 0;
	char byte;

	/* Where only process_vm_readv is denied, a failure is just a bad pointer. */
	if (size && !done && errno == EPERM && !memory_read(task->tid, task->raw.ip, &byte, 1))
		explain_denial(task);
	return done;
}

static bool describe(struct view *view, int fd, bool with_flags, struct fd_facts *facts)
{
	struct task *task = task_of(view);
	int64_t position;
	uint32_t flags;

	if (!fd_facts_read(facts, &task->tracer->mounts, task->tid, fd))
		return false;
	if (S_ISCHR(facts->file->mode) && facts->file->rdev == FUSE_DEVICE)
		task->tracer->serves_fuse = true;
	if (with_flags && proc_fd_info(task->tid, fd, &position, &flags))
		facts->file->open_flags = open_flags_from_arch(ARCH_NATIVE, flags);
	return true;
}

static int64_t position_of(struct view *view, int fd)
{
	int64_t position;
	uint32_t flags;

	return proc_fd_info(task_of(view)->tid, fd, &position, &flags)
		       ? MAX(position, (int64_t)NONE)
		       : NONE;
}

static struct text *endpoint_of(struct view *view, int fd, uint64_t inode)
{
	return endpoint_read(task_of(view)->process->pid, fd, inode);
}

static struct text *fstype_of(struct view *view, uint64_t device)
{
	struct task *task = task_of(view);

	return mounts_fstype(&task->tracer->mounts, task->tid, 0, device);
}

static pid_t own_pid(struct view *view)
{
	struct task *task = task_of(view);
	struct proc_status status;

	if (!task->process->own_pid)
		task->process->own_pid =
			proc_status(task->tid, &status) ? status.own_pid : task->process->pid;
	return task->process->own_pid;
}

const struct view stop_view = {
	.memory.read = read_memory,
	.describe = describe,
	.position = position_of,
	.endpoint = endpoint_of,
	.fstype = fstype_of,
	.own_pid = own_pid,
};
