#include "capture/probe/borrow.h"

#include <seccomp.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "tracee/await.h"
#include "tracee/mappings.h"
#include "tracee/memory.h"

enum { RED_ZONE = 128, STACK_ALIGNMENT = 16, MAX_VDSO_SIZE = 1 << 16, MAX_STOPS = 16 };

struct loan {
	struct task *task;
	bool owes_stop; /* it took a SIGSTOP, which cannot be blocked */
};

bool sigmask_get(pid_t tid, uint64_t *mask)
{
	return ptrace(PTRACE_GETSIGMASK, tid, sizeof(*mask), mask) == 0;
}

bool sigmask_set(pid_t tid, uint64_t mask)
{
	return ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask) == 0;
}

/* Returns the next stop's signal and event, or 0 if the task is dying: the loop's business. */
static int run(struct loan *loan, enum __ptrace_request request)
{
	pid_t tid = loan->task->tid;
	int stop = ptrace(request, tid, NULL, NULL) < 0 ? 0 : await_stop(tid);

	loan->owes_stop |= stop == SIGSTOP;
	return stop;
}

/* A group stop or an interrupt that was passed over on the way shows at the next stop. */
static void end_loan(const struct loan *loan)
{
	if (loan->owes_stop)
		tgkill(loan->task->process->pid, loan->task->tid, SIGSTOP);
	task_interrupt(loan->task);
}

bool borrow_until_sigtrap(struct task *task)
{
	struct loan loan = {.task = task};
	int stop = -1;

	for (int i = 0; stop && stop != SIGTRAP && i < MAX_STOPS; i++)
		stop = run(&loan, PTRACE_CONT);
	end_loan(&loan);
	return stop == SIGTRAP;
}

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

/* Only from an interrupt stop does the kernel still restart a call that the task was in. */
static bool make_call(struct loan *loan)
{
	struct __ptrace_syscall_info info = {0};
	pid_t tid = loan->task->tid;

	for (int i = 0; info.op != PTRACE_SYSCALL_INFO_EXIT && i < MAX_STOPS; i++)
		if (!run(loan, PTRACE_SYSCALL) ||
		    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info) < 0)
			return false;
	task_interrupt(loan->task);
	return run(loan, PTRACE_CONT) && info.op == PTRACE_SYSCALL_INFO_EXIT && !info.exit.rval;
}

bool borrow_sigaction(struct task *task, enum arch arch, struct raw_action *action, bool set)
{
	struct loan loan = {.task = task};
	size_t size = raw_action_size(arch);
	pid_t tid = task->tid;
	struct raw_action covered;
	struct registers own;
	uint64_t mask;

	if (!registers_get(&own, tid, arch) || !sigmask_get(tid, &mask))
		return false;

	uint64_t place = (registers_sp(&own) - RED_ZONE - size) & -(uint64_t)STACK_ALIGNMENT;
	struct registers borrowed = own;
	const struct raw_call call = {
		.arch = arch,
		.number = (uint64_t)seccomp_syscall_resolve_name_arch(arch_to_audit(arch),
								      "rt_sigaction"),
		.args = {SIGTRAP, set ? place : 0, set ? 0 : place, sizeof(mask)},
		.ip = find_instruction(tid, arch),
	};

	if (!call.ip || memory_read(tid, place, &covered, size) < size)
		return false;
	registers_rerun(&borrowed, &call);

	bool done = memory_write(tid, place, action, size) && sigmask_set(tid, UINT64_MAX) &&
		    registers_set(&borrowed, tid) && make_call(&loan) &&
		    memory_read(tid, place, action, size) == size;

	memory_write(tid, place, &covered, size);
	registers_set(&own, tid);
	sigmask_set(tid, mask);
	end_loan(&loan);
	return done;
}
