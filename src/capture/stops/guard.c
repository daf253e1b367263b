#include "capture/stops/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"
#include "capture/core/tracer.h"
#include "model/effects.h"
#include "tracee/memory.h"
#include "tracee/proc.h"

static void put_clone_flags(struct task *task, uint64_t flags)
{
	struct registers registers;

	if (task->row->id == CALL_clone3) {
		memory_write(task->tid, task->raw.args[0], &flags, sizeof(flags));
	} else if ((ARCH_NATIVE != ARCH_AARCH64 || flags != task->clone_flags) &&
		   registers_get(&registers, task->tid, task->raw.arch)) {
		/* At the exit, aarch64 has the result in that register. */
		registers_set_arg(&registers, 0, flags);
		registers_set(&registers, task->tid);
	}
}

static bool enter_clone(struct task *task)
{
	const struct fd_table *table = task->files.table;

	task->clone_flags = 0;
	task->cloning = true;
	if (task->row->id == CALL_vfork)
		task->clone_flags = CLONE_VM | CLONE_VFORK;
	else if (task->row->id == CALL_clone)
		task->clone_flags = task->raw.args[0];
	else if (task->row->id == CALL_clone3)
		task->cloning = memory_read(task->tid, task->raw.args[0], &task->clone_flags,
					    sizeof(uint64_t)) == sizeof(uint64_t);
	task->table_changes = table->changers ? UINT64_MAX : table->changes;

	/* Such a child would have the filter and no tracer, and so fail all its I/O. */
	if (!(task->clone_flags & CLONE_UNTRACED))
		return false;
	put_clone_flags(task, task->clone_flags & ~(uint64_t)CLONE_UNTRACED);
	return true;
}

/* SECCOMP_MODE_STRICT or SECCOMP_MODE_FILTER if the task's call asks for one, else 0. */
static uint32_t seccomp_mode_asked(const struct task *task)
{
	uint32_t first = (uint32_t)task->raw.args[0];

	if (task->row->id == CALL_prctl)
		return first == PR_SET_SECCOMP ? (uint32_t)task->raw.args[1] : 0;
	if (task->row->id != CALL_seccomp)
		return 0;
	return first == SECCOMP_SET_MODE_STRICT	  ? SECCOMP_MODE_STRICT
	       : first == SECCOMP_SET_MODE_FILTER ? SECCOMP_MODE_FILTER
						  : 0;
}

/* Before the call runs, so that no thread gets the filter while it still runs freely. */
static void enter_seccomp(struct task *task)
{
	if (!task->tracer->has_filter || seccomp_mode_asked(task) != SECCOMP_MODE_FILTER ||
	    !(task->raw.args[1] & SECCOMP_FILTER_FLAG_TSYNC) || !task->raw.args[2])
		return;
	for (struct task *thread = task->process->threads; thread; thread = thread->next) {
		if (thread != task && thread->modelled && !thread->own_filter &&
		    !thread->in_syscall)
			task_interrupt(thread);
		thread->own_filter = true;
	}
}

bool guard_entry(struct task *task)
{
	switch (task->row->id) {
	case CALL_fork:
	case CALL_vfork:
	case CALL_clone:
	case CALL_clone3:
		return enter_clone(task);
	case CALL_seccomp:
		enter_seccomp(task);
		return true;
	case CALL_prctl:
	case CALL_ptrace:
		return true;
	default:
		return effect_of(task->row) == EFFECT_NAME || effect_of(task->row) == EFFECT_MOUNT;
	}
}

static void leave_seccomp(struct task *task, int64_t result)
{
	uint32_t mode = seccomp_mode_asked(task);

	if (mode == SECCOMP_MODE_FILTER && result >= 0)
		task->own_filter = true;
	/* libseccomp probes for the call with invalid flags. */
	bool probes = task->row->id == CALL_seccomp && task->raw.args[1];

	if (mode == SECCOMP_MODE_STRICT && result == -EINVAL && !probes &&
	    task->tracer->has_filter && tracer_first_time(task->tracer, NOTICE_STRICT))
		notice("process %d cannot enter strict seccomp mode under iotrace's filter; use "
		       "--no-seccomp",
		       task->process->pid);
}

static void leave_ptrace(struct task *task, int64_t result)
{
	uint64_t request = task->raw.args[0];

	if (result == -EPERM &&
	    (request == PTRACE_TRACEME || request == PTRACE_ATTACH || request == PTRACE_SEIZE) &&
	    tracer_first_time(task->tracer, NOTICE_PTRACE))
		notice("process %d was refused ptrace, as a traced task cannot be traced again; for a "
		       "debugger use --no-seccomp without -f, for LeakSanitizer set "
		       "ASAN_OPTIONS=detect_leaks=0",
		       task->process->pid);
}

/* The fd model shows that a task opens /dev/fuse, but it does not follow every task. */
static void leave_mount(struct task *task)
{
	char type[4];

	if (memory_read(task->tid, task->raw.args[2], type, sizeof(type)) == sizeof(type) &&
	    memcmp(type, "fuse", sizeof(type)) == 0)
		task->tracer->serves_fuse = true;
}

void guard_exit(struct task *task, int64_t result)
{
	enum call_id id = task->row->id;
	enum effect effect = effect_of(task->row);

	if ((id == CALL_clone || id == CALL_clone3) && task->clone_flags & CLONE_UNTRACED)
		put_clone_flags(task, task->clone_flags);
	else if (id == CALL_prctl && (uint32_t)task->raw.args[0] == PR_SET_NAME)
		text_replace(&task->comm, proc_comm(task->tid));
	else if (id == CALL_prctl || id == CALL_seccomp)
		leave_seccomp(task, result);
	else if (id == CALL_ptrace)
		leave_ptrace(task, result);
	else if (id == CALL_mount && result == 0)
		leave_mount(task);
	if (effect == EFFECT_MOUNT || effect == EFFECT_ROOT)
		mounts_clear(&task->tracer->mounts);
	if (!task->modelled && (effect == EFFECT_NAME || effect == EFFECT_MOUNT))
		model_all_names_changed(&task->tracer->model);
}

/* pthread_setname_np names another thread by writing to /proc/self/task/TID/comm. */
static void check_thread_name(struct task *task, const struct file *closed)
{
	const char *path = closed && closed->path ? closed->path->data : "";
	const char *number = strstr(path, "/task/");

	if (!has_prefix(path, "/proc/") || strcmp(strrchr(path, '/'), "/comm") != 0 ||
	    (closed->open_flags & O_ACCMODE) == O_RDONLY)
		return;

	struct task *named =
		number ? task_find(task->tracer, (pid_t)strtol(number + strlen("/task/"), NULL, 10))
		       : NULL;

	if (named && named->process == task->process) {
		text_replace(&named->comm, proc_comm(named->tid));
		return;
	}
	for (named = task->process->threads; named; named = named->next)
		text_replace(&named->comm, proc_comm(named->tid));
}

/* pidfd_getfd shares a description with another process, and we are not told which. */
static void expose_stolen(struct tracer *tracer, int fd)
{
	for (struct task *task = tracer->tasks; task; task = task->hh.next) {
		struct description *description = files_get(&task->files, fd);

		if (description)
			description->unseen_moves = true;
	}
}

void guard_call_ended(struct task *task, const struct call_event *event)
{
	if (event->row->id == CALL_close)
		check_thread_name(task, event->source.file);
	else if (event->row->id == CALL_pidfd_getfd && !event->error)
		expose_stolen(task->tracer, (int)event->args[1].value);
}

/* In another user namespace the owner may be unmapped, and then nothing is lost. */
static bool shares_our_users(const struct task *task)
{
	AUTO_TEXT struct text *theirs = proc_link(task->tid, "ns/user");
	AUTO_TEXT struct text *ours = proc_link(getpid(), "ns/user");

	return !theirs || text_equal(theirs, ours);
}

void guard_exec(struct task *task)
{
	char exe[32];
	struct statx status;

	snprintf(exe, sizeof(exe), "/proc/%d/exe", task->tid);
	if (geteuid() == 0 || statx(AT_FDCWD, exe, AT_STATX_DONT_SYNC,
				    STATX_MODE | STATX_UID | STATX_GID, &status) < 0)
		return;

	bool gains = (status.stx_mode & S_ISUID && status.stx_uid != geteuid()) ||
		     (status.stx_mode & S_ISGID && status.stx_gid != getegid());

	if (gains && shares_our_users(task) && tracer_first_time(task->tracer, NOTICE_SETUID))
		notice("%s is setuid or setgid, and runs without those rights when an ordinary user traces "
		       "it; run iotrace as root, with -u USER",
		       task->comm ? task->comm->data : "the program");
}
