/*
 * --fast: hot system call sites are patched to jump to a recorder in the tracee,
 * which makes the call without a stop and leaves records in shared memory.
 *
 * Whatever the recorder cannot do, it leaves to the stops. Every stop first
 * drains all records, so the fd model sees both in one order.
 */
#pragma once

#include "capture/calls.h"
#include "capture/fast/patch.h"
#include "capture/fast/recorder/shared.h"
#include "capture/tracer.h"

/* The tracer's side of a lane. */
struct reader {
	struct task *task;
	struct share *share;
	struct lane *lane;
	uint64_t tail;
	bool damaged;
	bool may_lose_more;	    /* damaged, and its thread has not stopped since */
	struct reader *prev, *next; /* among all */

	/* During a drain. */
	uint64_t head;
	struct record_head upcoming;
	struct reader *next_ready;
};

/* The tracer's side of a region. All its readers' tasks have the same fds and directories. */
struct share {
	struct region *region;
	int id; /* System V's */
	struct reader *readers[LANE_COUNT];
	size_t reader_count;
	bool was_used;
	struct stack **stacks; /* by a chain's `stack`, less one */
	size_t stack_count, stack_capacity;
	size_t chain_words; /* in use */
	struct share *prev, *next;
};

/* What an address space has of all this. A forked child inherits the code, but not the share. */
struct fast_space {
	bool has_recorder;
	bool had_share; /* it or an ancestor: a region is mapped */
	bool given_up;	/* no more is patched or mapped */
	uint64_t stopped_calls;
	struct patches patches;
	struct share *share;
	struct site_count *counts;
};

struct fast {
	struct extension extension;
	struct tracer *tracer;
	struct plan plans[PLANNED_NUMBERS];
	struct plan commands[PLANNED_COMMANDS];
	struct share *shares;
	struct reader *readers;

	/* The last drain's reading of both clocks. */
	uint64_t cycles;
	int64_t time;
	struct timer drain_timer;
	int64_t drain_period;

	struct task *faulted; /* its present signal is a fault in the recorder */
	bool eager;
	bool finished;
};

static inline struct fast_space *fast_space_of(const struct task *task)
{
	return task->process->space->slots[EXTENSION_FAST];
}

static inline struct reader *reader_of(const struct task *task)
{
	return task->slots[EXTENSION_FAST];
}

/* plans.c: what the recorder does for each call, from the call table. */
void plans_make(struct fast *fast);
bool plans_cover(const struct fast *fast, const struct raw_call *call);

/* share.c: regions and lanes. */
struct share *share_new(struct fast *fast, const struct task *task);
void share_free(struct fast *fast, struct share *share);
/* Any task that records into it; NULL if there is none. */
struct task *share_task(const struct share *share);
/* Gives the stopped task a lane if it can have one. */
void reader_add(struct fast *fast, struct task *task);
void reader_remove(struct fast *fast, struct task *task);
/* Points a stopped task's %gs at the disabled lane, unless the program has a use for it. */
void lane_reset(const struct task *task);

/* fd_states.c: tells recorders what the model knows. */
void fd_states_after_call(struct fast *fast, struct task *task, const struct call_event *event);
void fd_states_tighten(struct fast *fast);
/* Records were lost, so any fd may be another file by now, or at another offset. */
void fd_states_forget(const struct reader *reader);

/* chains.c: stacks without a stop. */
struct stack *chains_unwind(struct share *share, struct task *task);
void chains_forget(struct share *share);

/* drain.c: turns all records up to now into events. Returns how many bytes they took. */
uint64_t drain(struct fast *fast);
/* After a drain: a stopped task's ring counts as damaged unless it is empty. */
void drain_check_empty(struct reader *reader);

/* extract.c. Both put a stopped task that is in the recorder or a stub back at its own code. */
void extract_at_stop(struct fast *fast, struct task *task, int status);
/* True if the stop was the recorder's request for help, and is dealt with. */
bool extract_at_entry(struct fast *fast, struct task *task);

/* install.c: counts a call that stopped, and acts on a hot site. True if the call must start over.
 */
bool install_consider(struct fast *fast, struct task *task);
void install_forget_counts(struct fast_space *space);
/* Takes the patches off a range of addresses. */
void install_withdraw(struct task *task, uint64_t start, uint64_t size);
