/* Which calls stop the program. The filter and the plain stops both go by this. */
#pragma once

#include "event/call_set.h"
#include "event/event.h"

enum { TRAP_MAX_CONDITIONS = 8 };

/* Holds when the low 32 bits of an argument, masked, equal `value`. */
struct trap_condition {
	unsigned arg;
	uint32_t mask, value;
};

static inline bool trap_condition_holds(const struct trap_condition *condition,
					const uint64_t args[6])
{
	return (args[condition->arg] & condition->mask) == condition->value;
}

struct trap {
	bool always;
	size_t condition_count; /* any one suffices */
	struct trap_condition conditions[TRAP_MAX_CONDITIONS];
};

struct traps {
	struct trap by_call[CALL_COUNT];
	bool signal_state; /* also the calls that change the signal mask or SIGTRAP's action */
};

/* The selected calls, and those that the fd model and the care of tasks need for them. */
void traps_init(struct traps *traps, const struct call_set *selected, bool endpoints);

/* Whether each selected call can do with a look at its fd, which costs little beside the call. */
bool traps_can_leave_fds(const struct call_set *selected);
/* For such a selection: takes out the calls that make, close or rename files, or puts them back. */
void traps_leave_fds(struct traps *traps);
void traps_follow_fds(struct traps *traps, bool endpoints);

void traps_add(struct traps *traps, enum call_id id);
/* The same, but for anonymous mappings, which are not I/O. */
void traps_add_selected(struct traps *traps, enum call_id id);
bool is_anonymous_mapping(const struct call_event *event);
void traps_add_if(struct traps *traps, enum call_id id, struct trap_condition condition);

static inline bool trap_is_set(const struct trap *trap)
{
	return trap->always || trap->condition_count;
}

/* i386's first mmap has its arguments in memory, where a filter cannot look. */
static inline bool trap_sees_arguments(enum call_id id, enum arch arch)
{
	return id != CALL_mmap || arch != ARCH_I386;
}

/* Whether the filter would stop this call. */
bool traps_match(const struct traps *traps, enum call_id id, enum arch arch,
		 const uint64_t args[6]);

/* Also stops the calls that make memory executable. */
void traps_add_code_mappings(struct traps *traps);
/* Whether an ended call did that: from `*start`, for as many bytes as its second argument says. */
bool call_maps_code(const struct call_event *event, uint64_t *start);
