/*
 * The recorder: hot system call sites are patched to jump to code in the tracee,
 * which makes the call without a stop and leaves records in shared memory.
 *
 * Whatever the recorder cannot do, it leaves to the stops. Every stop first
 * drains all records, so the fd model sees both in one order.
 */
#pragma once

#include "capture/core/calls.h"
#include "capture/core/tracer.h"
#include "capture/recorder/resident/shared.h"
#include "capture/recorder/x86_64/remote.h"
#include "capture/recorder/x86_64/sites.h"

/* The tracer's side of a lane. */
struct lane_reader {
	struct task *task;
	struct share *share;
	struct lane *lane;
	uint64_t tail;
	bool damaged;
	bool may_lose_more; /* damaged, and its thread has not stopped since */
	int64_t used_at;    /* when it last had a record or a stop */
	int64_t idle_since; /* when it was disabled for having none; else 0 */
	struct lane_reader *prev,
		*next; /* among those that drains look at; `prev` is NULL outside */
	struct lane_reader *prev_sibling, *next_sibling; /* in its share */

	/* During a drain. */
	uint64_t head;
	struct record_head upcoming;
	struct lane_reader *next_ready;
};

/* The tracer's side of a region. All its readers' tasks have the same fds and directories. */
struct share {
	struct shared_memory *region;
	struct lane_reader *readers;
	size_t lanes_mapped; /* in the tracee */
	size_t lanes_used;   /* ever */
	struct lane **free_lanes;
	size_t free_lane_count, free_lane_capacity;
	struct stack **stacks; /* by a chain's `stack`, less one */
	size_t stack_count, stack_capacity;
	size_t chain_words; /* in use */
	struct share *prev, *next;
};

enum space_state {
	SPACE_OPEN,
	SPACE_CLOSED,	 /* no more is patched or mapped */
	SPACE_LEAVING,	 /* the next thread that stops withdraws the recorder */
	SPACE_WITHDRAWN, /* nothing is recorded */
};

/* What an address space has of all this. A forked child inherits the code, but not the share. */
struct recorder_space {
	enum space_state state;
	bool has_recorder;
	bool undo_failed; /* so a call must not start over for another try */
	uint64_t stopped_calls;
	struct patches patches;
	struct share *share;
	struct site_count *counts;
};

struct recorder {
	struct extension extension;
	struct tracer *tracer;
	struct call_plan plans[PLANNED_NUMBERS];
	struct call_plan commands[PLANNED_COMMANDS];
	uint32_t plain_devices[PLAIN_DEVICES];
	struct share *shares;
	struct lane_reader *readers;
	size_t reader_count;

	/* The first and the last reading of both clocks. */
	uint64_t first_cycles, cycles;
	int64_t first_time, time;
	struct timer drain_timer;
	int64_t drain_period;

	/* The model's, when the recorders were last told what it knows. */
	uint64_t name_clock, revision;

	struct task *signalled; /* its present signal is the recorder's doing, not the program's */
	bool eager;
	bool finished;
};

static inline struct recorder_space *recorder_space_of(const struct task *task)
{
	return task->process->space->slots[EXTENSION_RECORDER];
}

static inline struct lane_reader *reader_of(const struct task *task)
{
	return task->slots[EXTENSION_RECORDER];
}

/* plans.c: what the recorder does for each call, from the call table. */
void plans_make(struct recorder *recorder);
bool plans_cover(const struct recorder *recorder, const struct raw_call *call);

/* share.c: a region's memory. The process must have no other thread. NULL if a step fails. */
struct share *share_new(struct recorder *recorder, struct remote *remote);
/* Maps more lanes. */
bool share_grow(const struct recorder *recorder, struct share *share, struct remote *remote);
/* Unmaps all that the process's other threads can do without. Their lanes must be disabled. */
void share_unmap(const struct recorder *recorder, const struct share *share, struct remote *remote);
void share_free(struct recorder *recorder, struct share *share);

/* Any task that records into it; NULL if there is none. */
static inline struct task *share_task(const struct share *share)
{
	return share->readers ? share->readers->task : NULL;
}

static inline bool share_is_full(const struct share *share)
{
	return !share->free_lane_count && share->lanes_used == share->lanes_mapped;
}

static inline bool gs_is_ours(uint64_t base)
{
	return base >= RECORDER_BASE && base < REGION_BASE + sizeof(struct shared_memory);
}

/* lanes.c. Gives the stopped task a lane if it can have one. */
void reader_add(struct recorder *recorder, struct task *task);
void reader_remove(struct recorder *recorder, struct task *task);
/* Its task has stopped, so drains have to look at it again. */
void reader_wake(struct recorder *recorder, struct lane_reader *reader);
/* Takes threads that record nothing off the drains' list, so that they cost nothing. */
void readers_rest(struct recorder *recorder);
/* Each thread's next call stops, and so does one that it is blocked in, when that returns. */
void lanes_disable(const struct share *share);
/* After that: false if a thread is still busy with its ring. */
bool lanes_await_quiet(const struct share *share);
/* Points a stopped task's %gs at `address`, unless the program has a use for it. */
bool lane_point_at(const struct task *task, uint64_t address);

/* fd_states.c: tells recorders what the model knows. */
void fd_states_after_call(struct recorder *recorder, struct task *task,
			  const struct call_event *event);
/* The model may have come to need more about any fd: of one share, or of all. */
void fd_states_review(const struct share *share);
void fd_states_review_all(struct recorder *recorder);
/* An open was recorded or stopped, and has shown what kind of files its device has. */
void fd_states_learn_device(struct recorder *recorder, const struct description *description);
/* Records were lost, so any fd may be another file by now, or at another offset. */
void fd_states_forget(const struct lane_reader *reader);

/* chains.c: stacks without a stop. `*recognisable` is false for one that will stop each time. */
struct stack *chains_unwind(struct share *share, struct task *task, bool *recognisable);
void chains_forget(struct share *share);

/* drain.c: turns all records up to now into events. Returns how many bytes they took. */
uint64_t drain(struct recorder *recorder);
/* After a drain: a stopped task's ring counts as damaged unless it is empty. */
void drain_check_empty(struct lane_reader *reader);

/* extract.c. Both put a stopped task that is in the recorder or a stub back at its own code. */
void extract_at_stop(struct recorder *recorder, struct task *task, int status);
/* True if the stop was the recorder's request for help, and is dealt with. */
bool extract_at_entry(struct recorder *recorder, struct task *task);
/* The signal that the task is about to get may dump core: does that for the other threads. */
void extract_before_core(struct recorder *recorder, struct task *task, int signal);

/* install.c. These two are true if the task's call must start over. */
bool install_consider(struct recorder *recorder, struct task *task);
bool install_before_thread(struct recorder *recorder, struct task *task);
/* Whether the site that made a call from just before `ip` is hot and cannot be patched. */
bool install_has_failed(const struct recorder_space *space, uint64_t ip);
void install_forget_counts(struct recorder_space *space);

/* withdraw.c: gets out of the way of calls that would notice the recorder. */
void withdraw_add_traps(struct traps *traps);
/* True if the task's call must start over. */
bool withdraw_before_call(struct recorder *recorder, struct task *task);
