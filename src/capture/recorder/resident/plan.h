/* What the recorder does about each call. The tracer derives it from the call table (plans.c). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PLANNED_NUMBERS = 512, MAX_PLANS = 768, PLAN_STEPS = 7, NO_ARG = 0xff };

/* What it does about one argument. */
enum step_kind {
	STEP_END,
	STEP_FD,	  /* the fd model must know it */
	STEP_STRING,	  /* up to its NUL */
	STEP_FIXED,	  /* `size` bytes */
	STEP_DATA,	  /* as many as argument `length`, the result and -s allow */
	STEP_WHOLE,	  /* as many elements of `size` bytes, without regard to -s */
	STEP_POLLED,	  /* `length` pollfds, whose fds the model must know */
	STEP_FD_SET,	  /* `length` bits, likewise */
	STEP_ADDRESS_OUT, /* a sockaddr, whose room argument `length` points to */
	STEP_OPTION_OUT,  /* a socket option, likewise */
	STEP_VECTOR,	  /* `length` iovecs and their data */
	STEP_MESSAGE,
};

struct copy_step {
	uint8_t kind; /* enum step_kind */
	uint8_t arg, length;
	bool at_entry : 1, at_exit : 1;
	bool may_be_late : 1; /* an input that the result can prove readable: see arguments.c */
	bool unproven : 1;    /* an output that a call can succeed without touching */
	uint16_t size;
};

enum plan_flag {
	PLAN_RECORDS = 1 << 0, /* without this or the next, the call is made in the ordinary way */
	PLAN_PASSES = 1 << 1, /* mprotect: needs neither stop nor record, unless it meets a patch */
	PLAN_STACK = 1 << 2,
	PLAN_OPENS = 1 << 3,  /* the path is argument `path`, and the flags follow it */
	PLAN_CREATS = 1 << 4, /* ... or are creat's */
	PLAN_CLOSES = 1 << 5,
	PLAN_DUPS = 1 << 6,
	PLAN_MOVES = 1 << 7, /* the offsets of the fds in `moved` */
	PLAN_SENDS = 1 << 8, /* a short result may be a needless wake-up's doing */
	PLAN_MAKES_FD = 1 << 9,
	PLAN_MAKES_PAIR = 1 << 10, /* in the array at argument `path` */
	PLAN_COPIES = 1 << 11,
	PLAN_MAPS = 1 << 12,
	PLAN_SETS_FLAGS = 1 << 13,
	PLAN_CHANGES_DIRECTORY = 1 << 14,
	PLAN_MAY_FETCH = 1 << 15,	/* from storage */
	PLAN_RENAMES = 1 << 16,		/* to argument `path` */
	PLAN_NEEDS_ADDRESSES = 1 << 17, /* of the socket that it makes or connects */
	PLAN_STOPS_ON_SUCCESS = 1 << 18,
	PLAN_REMOVES = 1 << 19,	  /* argument `path` */
	PLAN_DESCRIBES = 1 << 20, /* the model does not follow fds: see put_description() */
};

struct call_plan {
	uint32_t flags;	     /* enum plan_flag */
	uint32_t command;    /* the value of argument `selector` that this plan is for */
	uint16_t next;	     /* an earlier plan for another command of the same call, or 0 */
	uint16_t kept_words; /* this many bytes of the end of a write to standard error */
	uint8_t selector;    /* or NO_ARG */
	uint8_t path;
	bool has_dirfds;  /* one before each path */
	uint8_t moved[2]; /* the arguments with the source's and the target's fd, or NO_ARG */
	/* The call is made in the ordinary way if its third or fourth argument has one of these. */
	uint8_t barred_bits[2];
	struct copy_step steps[PLAN_STEPS];
};

/* Plans are added as calls are first seen, and never change. The first is unused. */
struct plan_table {
	uint16_t latest[PLANNED_NUMBERS];
	struct call_plan plans[MAX_PLANS];
};

/* NULL if there is none yet. */
static inline const struct call_plan *plan_find(const struct plan_table *table, uint64_t number,
						const uint64_t args[6])
{
	uint16_t at = number < PLANNED_NUMBERS
			      ? __atomic_load_n(&table->latest[number], __ATOMIC_ACQUIRE)
			      : 0;

	for (uint16_t limit = MAX_PLANS; at && at < limit;) {
		const struct call_plan *plan = &table->plans[at];

		if (plan->selector >= 6 || (uint32_t)args[plan->selector] == plan->command)
			return plan;
		limit = at;
		at = plan->next;
	}
	return NULL;
}

/* NULL if the call is to be made in the ordinary way. */
static inline const struct call_plan *plan_for(const struct plan_table *table, uint64_t number,
					       const uint64_t args[6])
{
	const struct call_plan *plan = plan_find(table, number, args);

	return plan && plan->flags & (PLAN_RECORDS | PLAN_PASSES) &&
			       !(args[2] & plan->barred_bits[0]) &&
			       !(args[3] & plan->barred_bits[1])
		       ? plan
		       : NULL;
}
