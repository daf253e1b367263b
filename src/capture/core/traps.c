#include "capture/core/traps.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "model/effects.h"

void traps_add(struct traps *traps, enum call_id id)
{
	traps->by_call[id].always = true;
}

void traps_add_if(struct traps *traps, enum call_id id, struct trap_condition condition)
{
	struct trap *trap = &traps->by_call[id];

	for (size_t i = 0; i < trap->condition_count; i++)
		if (memcmp(&trap->conditions[i], &condition, sizeof(condition)) == 0)
			return;
	if (trap->condition_count == TRAP_MAX_CONDITIONS)
		trap->always = true;
	else
		trap->conditions[trap->condition_count++] = condition;
}

static void add_if_equal(struct traps *traps, enum call_id id, unsigned arg, uint32_t value)
{
	traps_add_if(traps, id, (struct trap_condition){arg, UINT32_MAX, value});
}

void traps_add_selected(struct traps *traps, enum call_id id)
{
	if (call_by_id(id)->action == DOES_MAP)
		traps_add_if(traps, id, (struct trap_condition){3, MAP_ANONYMOUS, 0});
	else
		traps_add(traps, id);
}

bool is_anonymous_mapping(const struct call_event *event)
{
	return event->row->action == DOES_MAP && event->args[3].value & MAP_ANONYMOUS;
}

static void add_for_model(struct traps *traps, const struct call *row, bool offsets, bool endpoints)
{
	switch (effect_of(row)) {
	case EFFECT_NONE:
		break;
	case EFFECT_FCNTL:
		add_if_equal(traps, row->id, 1, F_DUPFD);
		add_if_equal(traps, row->id, 1, F_DUPFD_CLOEXEC);
		add_if_equal(traps, row->id, 1, F_SETFL);
		break;
	case EFFECT_MOVE:
	case EFFECT_SEND:
		traps->by_call[row->id].always |= offsets;
		break;
	case EFFECT_ENDPOINT:
		traps->by_call[row->id].always |= endpoints;
		break;
	default:
		traps_add(traps, row->id);
	}
}

/* See stops/guard.c. socketcall stands for calls that may be in the set. */
static void add_for_tasks(struct traps *traps)
{
	for (enum call_id id = 0; id < CALL_COUNT; id++)
		if (call_by_id(id)->action == DOES_FORK || call_by_id(id)->action == DOES_EXEC)
			traps_add(traps, id);
	traps_add(traps, CALL_socketcall);
	add_if_equal(traps, CALL_seccomp, 0, SECCOMP_SET_MODE_STRICT);
	add_if_equal(traps, CALL_seccomp, 0, SECCOMP_SET_MODE_FILTER);
	add_if_equal(traps, CALL_prctl, 0, PR_SET_SECCOMP);
	add_if_equal(traps, CALL_prctl, 0, PR_SET_NAME);
	add_if_equal(traps, CALL_ptrace, 0, PTRACE_TRACEME);
	add_if_equal(traps, CALL_ptrace, 0, PTRACE_ATTACH);
	add_if_equal(traps, CALL_ptrace, 0, PTRACE_SEIZE);
}

void traps_init(struct traps *traps, const struct call_set *selected, bool endpoints)
{
	bool offsets = false;

	memset(traps, 0, sizeof(*traps));
	for (enum call_id id = 0; id < CALL_COUNT; id++) {
		const struct call *row = call_by_id(id);

		if (!selected->has[id])
			continue;
		traps_add_selected(traps, id);
		/* A seek returns its offset; the other movers' has to be followed. */
		offsets |= effect_of(row) == EFFECT_MOVE && row->op != OP_SEEK;
	}
	for (enum call_id id = 0; id < CALL_COUNT; id++)
		add_for_model(traps, call_by_id(id), offsets, endpoints);
	add_for_tasks(traps);
}

bool traps_can_leave_fds(const struct call_set *selected)
{
	for (enum call_id id = 0; id < CALL_COUNT; id++) {
		const struct call *row = call_by_id(id);

		if (selected->has[id] && row->op != OP_SYNC && !(row->classes & CLASS_PROCESS))
			return false;
	}
	return true;
}

/* The others also change what threads share, or what paths mean, and are rare. */
static bool only_serves_fds(const struct call *row)
{
	if (row->classes & (CLASS_ASYNC | CLASS_CONTROL | CLASS_PROCESS))
		return false;
	switch (effect_of(row)) {
	case EFFECT_NONE:
	case EFFECT_CLOSE_RANGE:
	case EFFECT_CHDIR:
	case EFFECT_ROOT:
	case EFFECT_MOUNT:
		return false;
	default:
		return true;
	}
}

void traps_leave_fds(struct traps *traps)
{
	for (enum call_id id = 0; id < CALL_COUNT; id++)
		if (only_serves_fds(call_by_id(id)))
			traps->by_call[id] = (struct trap){0};
}

void traps_follow_fds(struct traps *traps, bool endpoints)
{
	for (enum call_id id = 0; id < CALL_COUNT; id++)
		add_for_model(traps, call_by_id(id), false, endpoints);
}

bool traps_match(const struct traps *traps, enum call_id id, enum arch arch, const uint64_t args[6])
{
	const struct trap *trap = &traps->by_call[id];

	if (trap->always || !trap_sees_arguments(id, arch))
		return trap_is_set(trap);
	for (size_t i = 0; i < trap->condition_count; i++)
		if (trap_condition_holds(&trap->conditions[i], args))
			return true;
	return false;
}

static const enum call_id code_mappers[] = {CALL_mmap, CALL_mmap2, CALL_mprotect,
					    CALL_pkey_mprotect};

enum { PROT_ARG = 2 };

void traps_add_code_mappings(struct traps *traps)
{
	for (size_t i = 0; i < ARRAY_SIZE(code_mappers); i++)
		traps_add_if(traps, code_mappers[i],
			     (struct trap_condition){PROT_ARG, PROT_EXEC, PROT_EXEC});
}

bool call_maps_code(const struct call_event *event, uint64_t *start)
{
	*start = event->row->result == RET_ADDRESS ? (uint64_t)event->ret : event->args[0].value;
	for (size_t i = 0; i < ARRAY_SIZE(code_mappers); i++)
		if (event->row->id == code_mappers[i])
			return !event->error && event->args[PROT_ARG].value & PROT_EXEC;
	return false;
}
