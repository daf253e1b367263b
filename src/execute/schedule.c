#include "execute/schedule.h"

#include <string.h>

struct order_user {
	int64_t end;
	uint32_t step;
	uint16_t lane;
};

struct declared_use {
	struct order *order;
	enum use_kind use;
	bool loose;
};

void schedule_deinit(struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->lane_count; i++)
		free(schedule->lanes[i]);
	free(schedule->steps);
	free(schedule->waits);
	free(schedule->claims);
}

void order_deinit(struct order *order)
{
	free(order->users);
}

uint16_t schedule_take_lane(struct schedule *schedule)
{
	size_t index = 0;

	while (index < schedule->lane_count && schedule->lanes[index]->tasks)
		index++;
	if (index == MAX_LANES) {
		index = schedule->shared_lanes++ % MAX_LANES;
	} else if (index == schedule->lane_count) {
		struct replay_lane *lane = NEW(struct replay_lane);

		lane->first = lane->last = NO_STEP;
		schedule->lanes[schedule->lane_count++] = lane;
	}
	schedule->lanes[index]->tasks++;
	return index;
}

void schedule_leave_lane(struct schedule *schedule, uint16_t lane)
{
	schedule->lanes[lane]->tasks--;
}

void schedule_use(struct schedule *schedule, struct order *order, enum use_kind use)
{
	GROW(schedule->claims, schedule->claim_capacity, schedule->claim_count + 1);
	schedule->claims[schedule->claim_count++] =
		(struct declared_use){.order = order, .use = use};
}

void schedule_use_loosely(struct schedule *schedule, struct order *order, enum use_kind use)
{
	schedule_use(schedule, order, use);
	schedule->claims[schedule->claim_count - 1].loose = true;
}

void schedule_forget_uses(struct schedule *schedule)
{
	schedule->claim_count = 0;
}

/* Makes the newest step wait for an earlier one, unless its lane already has. */
static void wait_for(struct schedule *schedule, uint32_t earlier)
{
	size_t index = schedule->step_count - 1;
	uint16_t own = schedule->steps[index].lane;
	uint16_t other = schedule->steps[earlier].lane;
	struct replay_lane *lane = schedule->lanes[own];

	if (earlier == index || earlier < lane->awaited[other])
		return;
	if (other == own && lane->async_end <= lane->awaited[own])
		return;
	lane->awaited[other] = earlier + 1;
	GROW(schedule->waits, schedule->wait_capacity, schedule->wait_count + 1);
	schedule->waits[schedule->wait_count++] = earlier;
}

static void start_phase(struct order *order, enum use_kind use)
{
	order->count -= order->previous;
	if (order->previous)
		memmove(order->users, order->users + order->previous,
			order->count * sizeof(*order->users));
	order->previous = order->count;
	order->use = use;
}

/* A lane's latest step stands for all its earlier ones. */
static void join_phase(struct order *order, struct order_user user)
{
	size_t i = order->previous;

	while (i < order->count && order->users[i].lane != user.lane)
		i++;
	if (i == order->count)
		order->users = xreallocarray(order->users, ++order->count, sizeof(user));
	order->users[i] = user;
}

static void grant(struct schedule *schedule, const struct declared_use *claim,
		  struct order_user user)
{
	struct order *order = claim->order;
	int64_t start = schedule->steps[user.step].ts;

	if (claim->use != order->use || claim->use == USE_CHANGE)
		start_phase(order, claim->use);
	for (size_t i = 0; i < order->previous; i++)
		if (!claim->loose || order->users[i].end <= start)
			wait_for(schedule, order->users[i].step);
	join_phase(order, user);
}

static void append_to_lane(struct schedule *schedule, uint32_t index)
{
	const struct replay_step *step = &schedule->steps[index];
	struct replay_lane *lane = schedule->lanes[step->lane];

	if (lane->last == NO_STEP)
		lane->first = index;
	else
		schedule->steps[lane->last].next = index;
	lane->last = index;
	if (step->traits & STEP_ASYNC) {
		lane->async_end = index + 1;
		lane->depth = MAX(lane->depth, step->depth);
	}
	if (step->action == ACT_READ || step->action == ACT_LIST)
		lane->largest_read = MAX(lane->largest_read, (uint32_t)step->size);
}

void schedule_add(struct schedule *schedule, const struct replay_step *step, int64_t end,
		  uint32_t after)
{
	uint32_t index = schedule->step_count++;

	/* Not GROW(), whose zeroes would make the unused half resident. */
	if (index == schedule->step_capacity) {
		schedule->step_capacity = MAX(2 * schedule->step_capacity, (size_t)4096);
		schedule->steps =
			xreallocarray(schedule->steps, schedule->step_capacity, sizeof(*step));
	}
	schedule->steps[index] = *step;
	schedule->steps[index].next = NO_STEP;
	schedule->steps[index].first_wait = schedule->wait_count;
	if (after != NO_STEP)
		wait_for(schedule, after);
	for (size_t i = 0; i < schedule->claim_count; i++)
		grant(schedule, &schedule->claims[i], (struct order_user){end, index, step->lane});
	schedule_forget_uses(schedule);
	append_to_lane(schedule, index);
}
