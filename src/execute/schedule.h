/*
 * The steps of a plan, and their order.
 *
 * A lane is a thread of the run. A recorded thread keeps one lane, and leaves it
 * to a later thread when it ends. A step waits only for earlier steps, and a
 * lane takes its own in order, so a run cannot deadlock.
 */
#pragma once

#include "execute/step.h"

enum { MAX_LANES = 512, MAX_QUEUE_DEPTH = 4096, NO_STEP = INT32_MAX };

/* Steps that all look at an object, or all add to it, may run in any order. Changes may not. */
enum use_kind { USE_LOOK, USE_ADD, USE_CHANGE };

struct replay_lane {
	uint32_t first, last; /* NO_STEP while it has none */
	uint32_t async_end;   /* one past its latest asynchronous step */
	uint32_t tasks;
	uint32_t depth;
	uint32_t largest_read;
	uint32_t awaited[MAX_LANES]; /* one past each lane's latest step that it has waited for */
};

/* Zero-initialise. */
struct schedule {
	struct replay_step *steps;
	size_t step_count, step_capacity;
	uint32_t *waits; /* indexes of steps */
	size_t wait_count, wait_capacity;
	struct replay_lane *lanes[MAX_LANES];
	size_t lane_count, shared_lanes;
	struct declared_use *claims;
	size_t claim_count, claim_capacity;
};

void schedule_deinit(struct schedule *schedule);
void order_deinit(struct order *order);

uint16_t schedule_take_lane(struct schedule *schedule);
void schedule_leave_lane(struct schedule *schedule, uint16_t lane);

/* Declares what the next step uses. */
void schedule_use(struct schedule *schedule, struct order *order, enum use_kind use);
/* The same, but calls that overlapped in the trace may overlap again. */
void schedule_use_loosely(struct schedule *schedule, struct order *order, enum use_kind use);
void schedule_forget_uses(struct schedule *schedule);

/* Adds a step whose call returned at `end`. It also waits for `after`, unless that is NO_STEP. */
void schedule_add(struct schedule *schedule, const struct replay_step *step, int64_t end,
		  uint32_t after);

static inline size_t schedule_waits_end(const struct schedule *schedule, size_t index)
{
	return index + 1 < schedule->step_count ? schedule->steps[index + 1].first_wait
						: schedule->wait_count;
}
