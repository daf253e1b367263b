#include "capture/detached/calls.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "capture/recorder/plans.h"
#include "capture/recorder/withdraw.h"
#include "capture/stops/clone_flags.h"
#include "model/effects.h"
#include "tracee/proc.h"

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

/* These bring back the file's pages, without the patches. The recorder asks only near a patch. */
enum { DONTNEED_LOCKED = 24 /* Linux 5.18 */ };
static const struct trap discards = {
	.condition_count = 2,
	.conditions = {{2, UINT32_MAX, MADV_DONTNEED}, {2, UINT32_MAX, DONTNEED_LOCKED}},
};

static const struct trap *trap_of(const struct traps *traps, uint64_t number)
{
	static const struct trap none;
	const struct call *row = call_by_number(ARCH_NATIVE, number);

	if (number == SYS_madvise)
		return &discards;
	return row ? &traps->by_call[row->id] : &none;
}

static bool is_always_wanted(const struct traps *traps, uint64_t number)
{
	return always_needs_ptrace(&(struct raw_call){ARCH_NATIVE, number, {0}, 0, 0}) ||
	       number == SYS_restart_syscall || trap_of(traps, number)->always;
}

/* Threads may be reading them, and so the count comes last. */
static void set_conditions(struct control_block *control, const struct traps *traps)
{
	static const struct trap never = {.condition_count = 1, .conditions = {{0, 0, 1}}};

	for (uint64_t number = 0; number < WANTED_NUMBERS; number++) {
		const struct trap *trap =
			trap_is_set(trap_of(traps, number)) ? trap_of(traps, number) : &never;
		struct wanted_call *wanted = &control->wanted[number];
		size_t count = is_always_wanted(traps, number) ? 0 : trap->condition_count;

		for (size_t i = 0; i < count; i++) {
			wanted->conditions[i].arg = trap->conditions[i].arg;
			wanted->conditions[i].mask = trap->conditions[i].mask;
			wanted->conditions[i].value = trap->conditions[i].value;
		}
		__atomic_store_n(&wanted->condition_count, count, __ATOMIC_SEQ_CST);
	}
}

/* A record from before this must not enter the fd tables: its fd may have been closed unseen. */
static void follow_fds(struct model *model)
{
	struct tracer *tracer = container_of(model, struct tracer, pipeline.model);
	struct detached *engine = detached_of(tracer);

	traps_follow_fds(&tracer->traps, model->wants_endpoints);
	set_conditions(&engine->wanted, &tracer->traps);
	for (const struct detached_space *space = engine->spaces; space; space = space->next)
		if (space->control)
			set_conditions(space->control, &tracer->traps);
	TELL_ENGINE(tracer, flush);
	for (struct task *task = tracer->tasks; task; task = task->hh.next)
		call_refresh_name(task);
	model->follow_fds = NULL;
}

/* The sites of the calls that the fd model needs are patched even while it does without them. */
void wanted_calls_init(struct detached *engine)
{
	struct tracer *tracer = engine->tracer;
	struct traps *traps = &tracer->traps;

	traps_add_code_mappings(traps);
	for (uint64_t number = 0; number < WANTED_NUMBERS; number++)
		engine->wanted.is_wanted[number] =
			is_always_wanted(traps, number) || trap_is_set(trap_of(traps, number));
	if (traps_can_leave_fds(&tracer->options->calls) &&
	    !tracer->extensions[EXTENSION_TERMINAL]) {
		traps_leave_fds(traps);
		tracer->pipeline.model.follow_fds = follow_fds;
	}
	set_conditions(&engine->wanted, traps);
}

void call_refresh_name(struct task *task)
{
	struct text *comm = task->tracer->pipeline.model.follow_fds ? proc_comm(task->tid) : NULL;

	if (comm)
		text_replace(&task->comm, comm);
}

static void prepare_without_fds(struct task *task)
{
	struct model *model = &task->tracer->pipeline.model;
	const struct call *row = call_by_number(task->raw.arch, task->raw.number);

	if (!row || !model->follow_fds)
		return;
	if (row->classes & CLASS_ASYNC)
		model->follow_fds(model);
	else if (row->op == OP_SYNC || row->classes & CLASS_PROCESS)
		call_refresh_name(task);
}

/* Apart from a vfork child, whose parent waits for it. */
static bool makes_process_that_shares(const struct task *task)
{
	uint64_t flags = clone_flags_asked(task);

	return flags & (CLONE_VM | CLONE_FILES) && !(flags & (CLONE_THREAD | CLONE_VFORK));
}

static bool makes_writable(const struct raw_call *raw)
{
	return (raw->number == SYS_mprotect || raw->number == SYS_pkey_mprotect) &&
	       raw->args[2] & PROT_WRITE;
}

static bool is_discard(const struct raw_call *raw)
{
	for (size_t i = 0; raw->number == SYS_madvise && i < discards.condition_count; i++)
		if (trap_condition_holds(&discards.conditions[i], raw->args))
			return true;
	return false;
}

static bool range_has_patch(const struct task *task)
{
	return patches_within(&detached_space_of(task)->journal.patches, task->raw.args[0],
			      roundup(task->raw.args[1], PAGE_BYTES));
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
	prepare_without_fds(task);
	if (task->raw.arch != ARCH_NATIVE)
		return "it makes 32-bit calls";
	learn_plan(engine->recorder, &task->raw);
	/* This only marks the process, since the recorder's space lists no code of its own. */
	withdraw_before_call(engine->recorder, task);
	if (recorder_space_of(task)->state >= SPACE_LEAVING)
		return "it restricts itself, or sets what the recorder relies on";
	if (makes_process_that_shares(task))
		return "it shares its memory or fds with a child";
	if (is_discard(&task->raw) && range_has_patch(task))
		return "it discards pages of its own code";
	return makes_writable(&task->raw) && range_has_patch(task) ? "it rewrites its own code"
								   : NULL;
}
