#include "capture/detached/calls.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "capture/recorder/plans.h"
#include "capture/recorder/withdraw.h"
#include "capture/stops/clone_flags.h"
#include "model/effects.h"

_Static_assert((int)WANTED_CONDITIONS == (int)TRAP_MAX_CONDITIONS, "a trap must fit");

static bool has_action(const struct raw_call *raw, enum call_action action)
{
	const struct call *row = call_by_number(raw->arch, raw->number);

	return row && row->action == action;
}

bool call_makes_task(const struct raw_call *raw)
{
	return has_action(raw, DOES_FORK);
}

bool call_may_end_threads(const struct raw_call *raw)
{
	return has_action(raw, DOES_EXEC) || raw->number == SYS_exit_group;
}

/* The last two may give the thread fds of its own, and so take its lane. */
static bool always_needs_ptrace(const struct raw_call *raw)
{
	return call_makes_task(raw) || call_may_end_threads(raw) || raw->number == SYS_exit ||
	       has_action(raw, DOES_UNSHARE) || raw->number == SYS_close_range;
}

/* Scanning a large library takes longer than a thread waits for an answer. */
bool call_needs_ptrace(const struct raw_call *raw)
{
	return always_needs_ptrace(raw) || (raw->number == SYS_mmap && raw->args[2] & PROT_EXEC &&
					    !(raw->args[3] & MAP_ANONYMOUS));
}

void wanted_calls_init(struct detached *engine)
{
	struct traps *traps = &engine->tracer->traps;

	traps_add_code_mappings(traps);
	for (uint64_t number = 0; number < WANTED_NUMBERS; number++) {
		const struct call *row = call_by_number(ARCH_X86_64, number);
		const struct trap *trap = row ? &traps->by_call[row->id] : NULL;
		struct wanted_call *wanted = &engine->wanted.wanted[number];
		bool always =
			always_needs_ptrace(&(struct raw_call){ARCH_X86_64, number, {0}, 0, 0}) ||
			number == SYS_restart_syscall || (trap && trap->always);

		engine->wanted.is_wanted[number] = always || (trap && trap_is_set(trap));
		for (size_t i = 0; !always && trap && i < trap->condition_count; i++) {
			wanted->conditions[i].arg = trap->conditions[i].arg;
			wanted->conditions[i].mask = trap->conditions[i].mask;
			wanted->conditions[i].value = trap->conditions[i].value;
			wanted->condition_count++;
		}
	}
}

/* Apart from a vfork child, whose parent waits for it. */
static bool makes_process_that_shares(const struct task *task)
{
	uint64_t flags = clone_flags_asked(task);

	return flags & (CLONE_VM | CLONE_FILES) && !(flags & (CLONE_THREAD | CLONE_VFORK));
}

static bool makes_patch_writable(const struct task *task)
{
	const struct raw_call *raw = &task->raw;

	return (raw->number == SYS_mprotect || raw->number == SYS_pkey_mprotect) &&
	       raw->args[2] & PROT_WRITE &&
	       patches_within(&detached_space_of(task)->journal.patches, raw->args[0],
			      roundup(raw->args[1], PAGE_BYTES));
}

/* The recorder must leave every new mapping of code to us, which a plan does only for stacks. */
static void learn_plan(struct recorder *recorder, const struct raw_call *raw)
{
	plans_learn(recorder, raw);

	struct call_plan *plan = &recorder->plans.plans[recorder->last_plan];

	if (plan->flags & PLAN_MAPS)
		plan->barred_bits[0] |= PROT_EXEC;
}

const char *call_prepare(struct detached *engine, struct task *task)
{
	if (task->raw.arch != ARCH_X86_64)
		return "it makes 32-bit calls";
	learn_plan(engine->recorder, &task->raw);
	/* This only marks the process, since the recorder's space lists no code of its own. */
	withdraw_before_call(engine->recorder, task);
	if (recorder_space_of(task)->state >= SPACE_LEAVING)
		return "it restricts itself, or sets what the recorder relies on";
	if (makes_process_that_shares(task))
		return "it shares its memory or fds with a child";
	return makes_patch_writable(task) ? "it rewrites its own code" : NULL;
}
