#include "capture/stops/lost_rights.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "tracee/proc.h"

void explain_refused_ptrace(struct task *task, int64_t result)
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

/* In another user namespace the owner may be unmapped, and then nothing is lost. */
static bool shares_our_users(const struct task *task)
{
	AUTO_TEXT struct text *theirs = proc_link(task->tid, "ns/user");
	AUTO_TEXT struct text *ours = proc_link(getpid(), "ns/user");

	return !theirs || text_equal(theirs, ours);
}

void explain_setuid(struct task *task)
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
