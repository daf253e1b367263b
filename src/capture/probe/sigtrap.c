#include "capture/probe/sigtrap.h"

#include <sys/syscall.h>

#include "base/cursor.h"
#include "capture/core/task.h"
#include "tracee/memory.h"
#include "tracee/proc.h"

#define SIGTRAP_BIT (UINT64_C(1) << (SIGTRAP - 1))

enum {
	I386_SIGRETURN = 119,
	I386_SIGPROCMASK = 126,
	I386_RT_SIGRETURN = 173,
	I386_RT_SIGACTION = 174,
	I386_RT_SIGPROCMASK = 175,
};

static void share_action(struct task *task, struct trap_action action)
{
	for (struct task *thread = task->process->threads; thread; thread = thread->next)
		sigtrap_of(thread)->action = action;
}

void sigtrap_stopped(struct task *task)
{
	struct sigtrap *state = sigtrap_of(task);
	uint64_t mask;

	if (!state->mask_is_fresh && ptrace_get_sigmask(task->tid, &mask))
		state->blocked = mask & SIGTRAP_BIT;
	state->mask_is_fresh = true;
}

static bool changes_mask(const struct raw_call *raw)
{
	bool narrow = raw->arch == ARCH_I386;

	if (raw->number == (narrow ? I386_RT_SIGPROCMASK : SYS_rt_sigprocmask) ||
	    (narrow && raw->number == I386_SIGPROCMASK))
		return raw->args[1];
	return raw->number == (narrow ? I386_RT_SIGRETURN : SYS_rt_sigreturn) ||
	       (narrow && raw->number == I386_SIGRETURN);
}

static bool changes_action(const struct raw_call *raw)
{
	return raw->number == (raw->arch == ARCH_I386 ? I386_RT_SIGACTION : SYS_rt_sigaction) &&
	       (uint32_t)raw->args[0] == SIGTRAP && raw->args[1] &&
	       raw->args[3] == sizeof(uint64_t);
}

/* The handler is the first word, and the flags are the second. */
static uint64_t action_word(const struct raw_action *raw, enum arch arch, size_t index)
{
	struct cursor words = cursor_over(raw->bytes, sizeof(raw->bytes));

	cursor_bytes(&words, index * arch_word_size(arch));
	return cursor_le(&words, arch_word_size(arch));
}

static void adopt_action(struct task *task, enum arch arch, const struct raw_action *raw)
{
	uint64_t handler = action_word(raw, arch, 0);

	share_action(task,
		     (struct trap_action){
			     .disposition = (enum disposition)MIN(handler, DISPOSITION_CAUGHT),
			     .known = true,
			     .raw = *raw,
		     });
}

void sigtrap_entering(struct task *task)
{
	const struct raw_call *raw = &task->raw;
	size_t size = raw_action_size(raw->arch);
	struct raw_action action = {0};

	if (changes_mask(raw)) {
		sigtrap_of(task)->mask_is_fresh = false;
		task->in_syscall = true;
	} else if (changes_action(raw) &&
		   memory_read(task->tid, raw->args[1], &action, size) == size) {
		adopt_action(task, raw->arch, &action);
	}
}

bool sigtrap_delivering(struct task *task, const siginfo_t *info)
{
	struct sigtrap *state = sigtrap_of(task);
	struct registers registers;

	if (info->si_signo == SIGTRAP && state->action.owed && info->si_code <= 0)
		return false;
	if (info->si_signo == SIGTRAP && state->action.disposition == DISPOSITION_CAUGHT &&
	    ptrace_registers(task->tid, &registers) &&
	    action_word(&state->action.raw, registers.arch, 1) & SA_RESETHAND)
		share_action(task, (struct trap_action){0});
	/* A handler runs with a mask of its own, which shows once its frame is built. */
	if (!task->tracer->loop.detaching && task->hold == NOT_HELD) {
		state->mask_is_fresh = false;
		task->awaits_frame = true;
		task_interrupt(task);
	}
	return true;
}

void sigtrap_discover(struct task *task)
{
	struct proc_status status = {0};
	struct trap_action action = {0};

	proc_status(task->tid, &status);
	if (status.caught & SIGTRAP_BIT)
		action.disposition = DISPOSITION_CAUGHT;
	else if (status.ignored & SIGTRAP_BIT)
		action = (struct trap_action){DISPOSITION_IGNORED, .known = true, .raw = {{1}}};
	share_action(task, action);
}

/* A filter of the program's own might kill it for a call that it did not expect. */
static bool ask_kernel(struct task *task, enum arch arch, struct raw_action *action, bool set)
{
	return !task->own_filter && borrow_sigaction(task, arch, action, set);
}

void sigtrap_learn(struct task *task)
{
	const struct trap_action *action = &sigtrap_of(task)->action;
	struct raw_action raw = {0};
	struct registers registers;

	if (action->disposition == DISPOSITION_CAUGHT && !action->known &&
	    ptrace_registers(task->tid, &registers) &&
	    ask_kernel(task, registers.arch, &raw, false))
		adopt_action(task, registers.arch, &raw);
}

bool sigtrap_repair(struct task *task, enum arch arch)
{
	struct sigtrap *state = sigtrap_of(task);
	struct trap_action action = state->action;
	uint64_t mask;

	/* Such a task does not stop at the calls that would tell us of changes. */
	if (!task_is_modelled(task) && !task->tracer->has_filter && !task->tracer->loop.detaching)
		return true;
	if (state->blocked && ptrace_get_sigmask(task->tid, &mask))
		ptrace_set_sigmask(task->tid, mask | SIGTRAP_BIT);
	if (action.owed || action.disposition == DISPOSITION_DEFAULT ||
	    (action.disposition == DISPOSITION_CAUGHT && !state->blocked))
		return true;
	/* To ignore it again would discard the pending signals of other threads' breakpoints. */
	if (action.disposition == DISPOSITION_IGNORED &&
	    (task->process->threads->next || task->own_filter)) {
		action.owed = true;
		share_action(task, action);
		return true;
	}
	return action.known && ask_kernel(task, arch, &action.raw, true);
}

void sigtrap_settle(struct task *task)
{
	struct trap_action action = sigtrap_of(task)->action;
	struct registers registers;

	if (action.owed && !task->process->threads->next && ptrace_registers(task->tid, &registers))
		ask_kernel(task, registers.arch, &action.raw, true);
}
