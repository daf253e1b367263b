/* What the tracer knows of the recorders: of each thread, each address space and the whole run. */
#pragma once

#include <fcntl.h>

#include "capture/core/calls.h"
#include "capture/recorder/experience.h"
#include "capture/recorder/name_index.h"
#include "capture/recorder/resident/shared.h"
#include "capture/recorder/sites.h"

/* The tracer's side of a lane. */
struct lane_reader {
	struct task *task;
	struct share *share;
	struct lane *lane;
	uint64_t *slot; /* that leads its thread to the lane, on aarch64 */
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
	size_t chain_words;	/* in use */
	uint16_t last_plan;	/* that it has been given */
	uint64_t pid_namespace; /* on aarch64: the one whose ids lead to its lanes */
	struct share_names names;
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
	struct patches patches;
	struct share *share;
	struct site_count *counts;
	struct recall recall;
};

struct recorder {
	struct engine engine;
	struct extension extension;
	struct tracer *tracer;
	struct plan_table plans;
	uint16_t last_plan;
	size_t command_plans; /* that were asked for */
	uint32_t plain_devices[PLAIN_DEVICES];
	size_t lane_limit; /* of each share */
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

	struct name_index names;
	struct known_program *programs;
	bool has_executed; /* the command itself */

	bool reads_running_tasks;
	bool has_decoder, lacks_decoder; /* neither, until the first patch */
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

/* Any task that records into it; NULL if there is none. */
static inline struct task *share_task(const struct share *share)
{
	return share->readers ? share->readers->task : NULL;
}

static inline bool share_is_full(const struct share *share)
{
	return !share->free_lane_count && share->lanes_used == share->lanes_mapped;
}

/* NULL for an fd that the region has no entry for. */
static inline struct fd_entry *share_entry(const struct share *share, int fd)
{
	if (fd == AT_FDCWD)
		return &share->region->cwd;
	return fd >= 0 && fd < FD_STATES ? &share->region->fds[fd] : NULL;
}

/* In the tracee. */
static inline uint64_t lane_address(const struct lane_reader *reader)
{
	return REGION_BASE + (uint64_t)((char *)reader->lane - (char *)reader->share->region);
}

static inline bool is_in_recorder(uint64_t ip)
{
	return ip - RECORDER_BASE < RECORDER_SIZE;
}

/* Room in the recorder's last page, for what remote calls read. */
#define SCRATCH_NAME (RECORDER_BASE + RECORDER_SIZE - 16)
#define SCRATCH_LIST (SCRATCH_NAME - MAX_REMOTE_STEPS * sizeof(struct remote_step))

/* The recorder's code makes remote calls cheaper. Only a bare call may come before it is mapped. */
static inline void borrow_with_recorder(struct task *task, struct remote *remote)
{
	task_borrow(task, remote);
	remote->return_path = (struct return_path){
		.start = RECORDER_BASE + RECORDER_RETURN,
		.end = RECORDER_BASE + RECORDER_AFTER_RETURN,
#ifdef RECORDER_RUN_LIST
		.list_runner = RECORDER_BASE + RECORDER_RUN_LIST,
		.list = SCRATCH_LIST,
		.zeros = RECORDER_BASE,
#endif
	};
}
