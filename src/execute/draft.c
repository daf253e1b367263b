#include "execute/draft.h"

void plan_commit(struct replay_plan *plan, const struct step_draft *draft)
{
	struct replayed_task *task = draft->task;
	struct replay_step step = draft->step;

	if (task->lane == NONE) {
		task->lane = schedule_take_lane(&plan->schedule);
		plan->task_count++;
	}
	step.lane = task->lane;
	if (step.traits & STEP_SOURCE_FD)
		step.source.handle->uses++;
	if (step.traits & STEP_TARGET_FD)
		step.target.handle->uses++;
	if (step.action == ACT_WRITE)
		plan->largest_write = MAX(plan->largest_write, (uint32_t)step.size);
	if (!plan->schedule.step_count)
		plan->start = step.ts;
	if (!(step.traits & STEP_IMPLIED))
		meter_add(&plan->recorded, &step, step.expected, draft->duration);
	plan->recorded.time = MAX(plan->recorded.time, draft->end - plan->start);
	schedule_add(&plan->schedule, &step, draft->end, task->after);
}

struct step_draft plan_implied(const struct step_draft *cause, enum action action)
{
	return (struct step_draft){
		.step = {.ts = cause->step.ts,
			 .call = action == ACT_OPEN ? CALL_openat : CALL_lseek,
			 .action = action,
			 .traits = STEP_IMPLIED},
		.event = cause->event,
		.task = cause->task,
		.end = cause->step.ts,
	};
}
