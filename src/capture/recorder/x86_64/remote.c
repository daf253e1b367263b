#include "capture/recorder/x86_64/remote.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "capture/recorder/resident/layout.h"
#include "tracee/await.h"

enum { TRAP_FLAG = 0x100, ALIGNMENT_CHECK_FLAG = 0x40000, MAX_STOPS = 1024 };

void remote_begin(struct remote *remote, struct task *task)
{
	const uint64_t all = UINT64_MAX;

	*remote = (struct remote){.task = task, .at_entry = true};
	remote->gone = !registers_get(&remote->own, task->tid, task->raw.arch) ||
		       ptrace(PTRACE_GETSIGMASK, task->tid, sizeof(all), &remote->mask) < 0 ||
		       ptrace(PTRACE_SETSIGMASK, task->tid, sizeof(all), &all) < 0;
}

void remote_end(struct remote *remote)
{
	struct task *task = remote->task;

	task->in_syscall = false;
	if (remote->gone)
		return;
	registers_rerun(&remote->own, &task->raw);
	registers_set(&remote->own, task->tid);
	ptrace(PTRACE_SETSIGMASK, task->tid, sizeof(remote->mask), &remote->mask);
	if (remote->owes_sigstop)
		tgkill(task->process->pid, task->tid, SIGSTOP);
	/* A group stop that was passed over shows again at this stop. */
	if (remote->passed_stop)
		task_interrupt(task);
}

/* Runs the task from `registers` to a call's exit stop, or with PTRACE_CONT back to the recorder.
 */
static bool run(struct remote *remote, struct registers *registers, enum __ptrace_request request)
{
	const int wanted =
		request == PTRACE_CONT ? SIGTRAP | PTRACE_EVENT_SECCOMP << 8 : SIGTRAP | 0x80;
	pid_t tid = remote->task->tid;

	registers->user.eflags &= ~(uint64_t)(TRAP_FLAG | ALIGNMENT_CHECK_FLAG);
	remote->gone = remote->gone || !registers_set(registers, tid);
	for (int i = 0; !remote->gone && i < MAX_STOPS; i++) {
		int stop = ptrace(request, tid, NULL, NULL) < 0 ? 0 : await_stop(tid);

		if (!stop || !registers_get(registers, tid, ARCH_X86_64))
			break;
		remote->owes_sigstop |= stop == SIGSTOP;
		remote->passed_stop |= stop >> 8 == PTRACE_EVENT_STOP;
		remote->at_entry = request == PTRACE_CONT;
		if (stop == wanted &&
		    (request != PTRACE_CONT ||
		     registers->user.rip == RECORDER_BASE + RECORDER_AFTER_RETURN))
			return true;
	}
	remote->gone = true;
	return false;
}

static bool jump_to(struct remote *remote, uint64_t offset, uint64_t first, uint64_t second)
{
	struct registers registers = remote->own;

	registers_set_number(&registers, -1);
	registers_set_ip(&registers, RECORDER_BASE + offset);
	registers.user.rdi = first;
	registers.user.rsi = second;
	return run(remote, &registers, PTRACE_CONT);
}

static int64_t call(struct remote *remote, long number, const uint64_t args[6],
		    enum __ptrace_request request)
{
	struct registers registers = remote->own;

	if (!remote->at_entry && !jump_to(remote, RECORDER_RETURN, 0, 0))
		return -ESRCH;
	registers.arch = ARCH_X86_64;
	registers_set_number(&registers, (int)number);
	registers_set_ip(&registers, RECORDER_BASE + RECORDER_RETURN);
	for (size_t i = 0; i < 6; i++)
		registers_set_arg(&registers, i, args[i]);
	if (!run(remote, &registers, request))
		return -ESRCH;
	return (int64_t)(request == PTRACE_CONT ? registers.user.rsi : registers.user.rax);
}

int64_t remote_call(struct remote *remote, long number, const uint64_t args[6])
{
	return call(remote, number, args, PTRACE_CONT);
}

int64_t remote_bare_call(struct remote *remote, long number, const uint64_t args[6])
{
	return call(remote, number, args, PTRACE_SYSCALL);
}

bool remote_store(struct remote *remote, uint64_t address, uint64_t value)
{
	return jump_to(remote, RECORDER_STORE, address, value);
}
