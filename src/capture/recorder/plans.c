#include "capture/recorder/plans.h"

#include "event/arguments.h"
#include "event/layout.h"
#include "model/effects.h"

enum { LAST_COMMAND = 1100 };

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
		return arg->link ? -1 : STEP_FIXED;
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
			.at_entry = arg->traits & TRAIT_IN || kind == STEP_FD ||
				    kind >= STEP_ADDRESS_OUT,
			.at_exit = arg->traits & TRAIT_OUT,
		};
		if (kind == STEP_FIXED)
			step->size =
				layout_by_id(arg->detail)->sizes[ARCH_X86_64] * MAX(arg->count, 1);
		if (arg->kind == ARG_PATH)
			plan->path = (uint8_t)i;
		step++;
	}
	return true;
}

static bool has_kind(const struct call *row, enum arg_kind kind)
{
	for (size_t i = 0; i < row->arg_count; i++)
		if (row->args[i].kind == kind)
			return true;
	return false;
}

/* 0 if the call needs a stop, because the fd model could not follow it from its record. */
static uint16_t flags_for(const struct call_event *call)
{
	const struct call *row = call->row;
	enum op op = call_op(call);
	uint16_t flags = PLAN_RECORDS | (op == OP_WRITE ? PLAN_SENDS : 0);

	if (row->classes & (CLASS_CONTROL | CLASS_PROCESS | CLASS_ASYNC | CLASS_WAIT | CLASS_MAP) ||
	    op == OP_COPY)
		return 0;
	switch (effect_of_use(call)) {
	case EFFECT_NONE:
	case EFFECT_SEND:
	case EFFECT_RECEIVE:
		return flags;
	case EFFECT_OPEN:
		/* The recorder finds the open flags only in a register, not in openat2's struct. */
		if (row->action != DOES_OPEN || has_kind(row, ARG_STRUCT))
			return 0;
		return flags | PLAN_OPENS | (call_arg_index(row, "flags") < 0 ? PLAN_CREATS : 0);
	case EFFECT_DUP: /* dup2 and dup3 may also close a file */
		return call_arg_index(row, "newfd") < 0 ? flags | PLAN_DUPS : 0;
	case EFFECT_CLOSE:
		return flags | PLAN_CLOSES;
	case EFFECT_MOVE:
		return op == OP_SEEK ? flags : flags | PLAN_MOVES;
	case EFFECT_NAME:
		return row->properties & PROPERTY_REMOVES ? flags : 0;
	default:
		return 0;
	}
}

static void make_plan(struct call_plan *plan, const struct tracer *tracer, const struct call *row,
		      uint32_t command)
{
	struct call_event call = call_event_blank(row, ARCH_X86_64);
	const uint64_t args[6] = {[1] = command};

	call.args[1].value = command;
	if (!traps_match(&tracer->traps, row->id, ARCH_X86_64, args) || !add_steps(plan, &call))
		return;
	plan->flags = flags_for(&call);
	if (tracer->options->stacks && tracer->options->calls.has[row->id])
		plan->flags |= PLAN_STACK;
}

void plans_make(struct recorder *recorder)
{
	for (uint32_t number = 0; number < PLANNED_NUMBERS; number++) {
		const struct call *row = call_by_number(ARCH_X86_64, number);

		if (row && row->action == DOES_FCNTL)
			recorder->plans[number].flags = PLAN_BY_COMMAND;
		else if (row && !has_kind(row, ARG_VARIANT))
			make_plan(&recorder->plans[number], recorder->tracer, row, 0);
	}
	for (uint32_t command = 0; command <= LAST_COMMAND; command++)
		if (command_slot(command) < PLANNED_COMMANDS)
			make_plan(&recorder->commands[command_slot(command)], recorder->tracer,
				  call_by_id(CALL_fcntl), command);
}

bool plans_cover(const struct recorder *recorder, const struct raw_call *call)
{
	return call->arch == ARCH_X86_64 &&
	       plan_for(recorder->plans, recorder->commands, call->number, call->args[1]);
}
