#include "capture/recorder/plans.h"

#include <sys/mman.h>

#include "event/arguments.h"
#include "event/constants.h"
#include "event/failure_facts.h"
#include "event/layout.h"
#include "model/clones.h"
#include "model/effects.h"

/* A program may try any number of commands, which must leave room for the other calls. */
enum { MAX_COMMAND_PLANS = MAX_PLANS - PLANNED_NUMBERS - 1 };

/* STEP_END for a kind that has nothing to copy; -1 for one that needs a stop. */
static int step_kind_for(const struct call_arg *arg)
{
	switch (arg->kind) {
	case ARG_FD:
	case ARG_DIRFD:
		return STEP_FD;
	case ARG_PATH:
	case ARG_STRING:
		return STEP_STRING;
	case ARG_STRUCT:
		return STEP_FIXED;
	case ARG_ARRAY:
		if (!arg->link)
			return STEP_FIXED;
		if (arg->detail == LAYOUT_pollfd)
			return STEP_POLLED;
		return arg->traits & TRAIT_IN ? -1 : STEP_WHOLE;
	case ARG_FD_SET:
		return STEP_FD_SET;
	case ARG_SOCKOPT:
		return arg->traits & TRAIT_OUT ? STEP_OPTION_OUT : STEP_WHOLE;
	case ARG_BUFFER:
		return STEP_DATA;
	case ARG_STRING_OUT:
	case ARG_DIRENTS:
		return STEP_WHOLE;
	case ARG_SOCKADDR:
		return arg->traits & TRAIT_OUT ? STEP_ADDRESS_OUT : STEP_WHOLE;
	case ARG_IOVEC:
		return STEP_VECTOR;
	case ARG_MSGHDR:
		return STEP_MESSAGE;
	default:
		return arg->traits & (TRAIT_IN | TRAIT_OUT) ? -1 : STEP_END;
	}
}

static size_t count_kind(const struct call *row, enum arg_kind kind)
{
	size_t count = 0;

	for (size_t i = 0; i < row->arg_count; i++)
		count += row->args[i].kind == kind;
	return count;
}

/* Whether the call reads this input before it can succeed. utimensat, for one, need not. */
static bool result_can_prove(const struct call *row, enum step_kind kind)
{
	if (kind == STEP_DATA || kind == STEP_VECTOR)
		return row->op == OP_WRITE;
	return kind == STEP_STRING &&
	       count_kind(row, ARG_PATH) + count_kind(row, ARG_STRING) == 1 &&
	       (row->action == DOES_OPEN || row->action == DOES_CHDIR ||
		row->action == DOES_CHMOD ||
		row->properties & (PROPERTY_EXAMINES | PROPERTY_CREATES));
}

static bool add_steps(struct call_plan *plan, const struct call_event *call)
{
	struct copy_step *step = plan->steps;

	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct call_arg *arg = call_arg_at(call, i);
		int kind = step_kind_for(arg);

		if (kind < 0)
			return false;
		if (kind == STEP_END)
			continue;
		*step = (struct copy_step){
			.kind = (uint8_t)kind,
			.arg = (uint8_t)i,
			.length = (uint8_t)(i + arg->link),
			.at_entry = arg->traits & TRAIT_IN || kind >= STEP_ADDRESS_OUT,
			.at_exit = arg->traits & TRAIT_OUT,
			.may_be_late = result_can_prove(call->row, kind),
			.unproven = call->row->args[i].kind == ARG_VARIANT ||
				    (arg->traits & TRAIT_IN && kind != STEP_POLLED),
			.size = 1,
		};
		if (arg->kind == ARG_STRUCT || arg->kind == ARG_ARRAY)
			step->size =
				layout_by_id(arg->detail)->sizes[ARCH_NATIVE] * MAX(arg->count, 1);
		if (arg->kind == ARG_PATH || arg->kind == ARG_ARRAY)
			plan->path = (uint8_t)i;
		plan->has_dirfds |= arg->kind == ARG_DIRFD;
		if (arg->kind == ARG_FD && arg->role != ROLE_NONE)
			plan->moved[arg->role == ROLE_TARGET] = (uint8_t)i;
		step++;
	}
	return true;
}

/* 0 if the call needs a stop, because the fd model could not follow it from its record. */
static uint32_t flags_for(const struct call_event *call, bool wants_endpoints)
{
	const struct call *row = call->row;
	enum op op = call_op(call);
	uint32_t flags = PLAN_RECORDS | (op == OP_WRITE ? PLAN_SENDS : 0) |
			 (op == OP_WAIT || op == OP_NET ? 0 : PLAN_MAY_FETCH);
	/* A socket's addresses can be looked up only while its fd is open. */
	uint32_t look = wants_endpoints && op == OP_NET ? PLAN_NEEDS_ADDRESSES : 0;

	if (row->classes & (CLASS_CONTROL | CLASS_PROCESS | CLASS_ASYNC))
		return 0;
	/* A clone's size is its source's at that moment. Most file systems refuse it. */
	if (call_is_clone(call))
		return call_variant(call)->arg.kind == ARG_FD ? flags | PLAN_STOPS_ON_SUCCESS : 0;
	if (op == OP_COPY)
		return flags | PLAN_COPIES | PLAN_MOVES;
	switch (effect_of_use(call)) {
	case EFFECT_NONE:
	case EFFECT_SEND:
	case EFFECT_RECEIVE:
		return flags | (row->action == DOES_MAP ? PLAN_MAPS : 0);
	case EFFECT_OPEN:
		if (op != OP_OPEN)
			return count_kind(row, ARG_PATH) ? 0 : flags | look | PLAN_MAKES_FD;
		/* The recorder finds the open flags only in a register, not in openat2's struct. */
		if (row->action != DOES_OPEN || count_kind(row, ARG_STRUCT))
			return 0;
		return flags | PLAN_OPENS | (call_arg_index(row, "flags") < 0 ? PLAN_CREATS : 0);
	case EFFECT_PAIR:
		return look ? 0 : flags | PLAN_MAKES_PAIR;
	case EFFECT_ENDPOINT:
		return look && row->action != DOES_CONNECT ? 0 : flags | look;
	case EFFECT_DUP:
		return flags | PLAN_DUPS;
	case EFFECT_FCNTL:
		return flags | PLAN_SETS_FLAGS;
	case EFFECT_CLOSE:
		return flags | PLAN_CLOSES;
	case EFFECT_MOVE:
		return op == OP_SEEK ? flags : flags | PLAN_MOVES;
	case EFFECT_NAME:
		return flags | (row->properties & PROPERTY_RENAMES ? PLAN_RENAMES : PLAN_REMOVES);
	case EFFECT_CHDIR:
		return flags | PLAN_CHANGES_DIRECTORY;
	default:
		return 0;
	}
}

/* Stacks and probes have to hear of new code. An anonymous mapping does not stop anyway. */
static void bar_mappings(struct call_plan *plan, const struct tracer *tracer)
{
	bool has_probes = tracer->extensions[EXTENSION_PROBES];

	plan->barred_bits[0] = has_probes || tracer->options->stacks ? PROT_EXEC : 0;
	plan->barred_bits[1] = MAP_ANONYMOUS | (has_probes ? MAP_FIXED : 0);
}

static void make_plan(struct call_plan *plan, const struct tracer *tracer, const struct call *row,
		      const uint64_t args[6])
{
	struct call_event call = call_event_blank(row, ARCH_NATIVE);
	bool selected = tracer->options->calls.has[row->id];

	if (plan->selector != NO_ARG)
		call.args[plan->selector].value = plan->command;
	if (row->id == CALL_mprotect && !selected) {
		plan->flags = PLAN_PASSES;
		plan->barred_bits[0] = PROT_EXEC;
		return;
	}
	if (!traps_match(&tracer->traps, row->id, ARCH_NATIVE, args) || !add_steps(plan, &call))
		return;
	plan->flags = flags_for(&call, tracer->pipeline.model.wants_endpoints);
	if (plan->flags & PLAN_MAPS)
		bar_mappings(plan, tracer);
	if (tracer->pipeline.model.follow_fds && row->op == OP_SYNC)
		plan->flags |= PLAN_DESCRIBES;
	if (tracer->options->stacks && selected)
		plan->flags |= PLAN_STACK;
	if (row->action == DOES_WRITE && selected && tracer->extensions[EXTENSION_FAILURE] &&
	    tracer->options->string_limit)
		plan->kept_words = LAST_WORDS_SIZE;
}

/* The argument that decides what another one is, such as ioctl's request. */
static uint8_t selector_of(const struct call *row)
{
	for (size_t i = 0; i < row->arg_count; i++)
		if (row->args[i].kind == ARG_VARIANT)
			return (uint8_t)(i + row->args[i].link);
	return NO_ARG;
}

void plans_learn(struct recorder *recorder, const struct raw_call *call)
{
	struct plan_table *table = &recorder->plans;
	const struct call *row = call_by_number(call->arch, call->number);

	if (!row || call->number >= PLANNED_NUMBERS || plan_find(table, call->number, call->args) ||
	    !traps_match(&recorder->tracer->traps, row->id, call->arch, call->args))
		return;

	uint8_t selector = selector_of(row);

	if (selector != NO_ARG && recorder->command_plans++ >= MAX_COMMAND_PLANS)
		return;

	struct call_plan *plan = &table->plans[++recorder->last_plan];

	*plan = (struct call_plan){
		.command = selector == NO_ARG ? 0 : (uint32_t)call->args[selector],
		.next = table->latest[call->number],
		.selector = selector,
		.moved = {NO_ARG, NO_ARG},
	};
	make_plan(plan, recorder->tracer, row, call->args);
	table->latest[call->number] = recorder->last_plan;
}

void plans_publish(const struct recorder *recorder, struct share *share)
{
	struct plan_table *table = &share->region->plans;
	size_t first = share->last_plan + 1U;

	if (share->last_plan == recorder->last_plan)
		return;
	memcpy(&table->plans[first], &recorder->plans.plans[first],
	       (recorder->last_plan - share->last_plan) * sizeof(struct call_plan));
	for (size_t i = 0; i < PLANNED_NUMBERS; i++)
		__atomic_store_n(&table->latest[i], recorder->plans.latest[i], __ATOMIC_RELEASE);
	share->last_plan = recorder->last_plan;
}

bool plans_cover(const struct recorder *recorder, const struct raw_call *call)
{
	return call->arch == ARCH_NATIVE && plan_for(&recorder->plans, call->number, call->args);
}
