#include "execute/plan.h"

#include <math.h>

#include "base/error.h"
#include "execute/effects.h"
#include "execute/operands.h"
#include "execute/translate.h"

enum { HELD_LIMIT = 4 * MAX_QUEUE_DEPTH, BLOCK = 4096 };

/* Far beyond any real time, and safe to add and subtract. */
#define TIME_LIMIT (INT64_MAX / 8)

static struct replayed_task *task_of(struct replay_plan *plan, const struct run *run, pid_t tid)
{
	uint64_t key = (uint64_t)run->index << 32 | (uint32_t)tid;
	struct replayed_task *task;

	HASH_FIND(hh, plan->tasks, &key, sizeof(key), task);
	if (!task) {
		task = NEW(struct replayed_task);
		*task = (struct replayed_task){.key = key, .lane = NONE, .after = NO_STEP};
		HASH_ADD(hh, plan->tasks, key, sizeof(key), task);
	}
	return task;
}

static int by_submission(const void *left, const void *right)
{
	const struct replay_step *a = &((const struct step_draft *)left)->step;
	const struct replay_step *b = &((const struct step_draft *)right)->step;

	return a->ts != b->ts ? (a->ts > b->ts) - (a->ts < b->ts) : a->depth - b->depth;
}

/* Schedules the requests that were held back, but for the `keep` youngest. */
static void release_held(struct replay_plan *plan, size_t keep)
{
	if (plan->held_count <= keep)
		return;

	size_t count = plan->held_count - keep;

	schedule_forget_uses(&plan->schedule);
	qsort(plan->held, plan->held_count, sizeof(*plan->held), by_submission);
	for (size_t i = 0; i < count; i++) {
		apply_to_file(plan, &plan->held[i]);
		plan_commit(plan, &plan->held[i]);
	}
	memmove(plan->held, plan->held + count, keep * sizeof(*plan->held));
	plan->held_count = keep;
}

static void hold(struct replay_plan *plan, struct step_draft *draft)
{
	draft->event = NULL;
	GROW(plan->held, plan->held_capacity, plan->held_count + 1);
	plan->held[plan->held_count++] = *draft;
	if (plan->held_count == HELD_LIMIT)
		release_held(plan, HELD_LIMIT / 2);
}

static int64_t bounded(int64_t time)
{
	return MIN(MAX(time, 0), TIME_LIMIT);
}

static struct step_draft draft_of(struct replay_plan *plan, const struct event *event)
{
	const struct call_event *call = &event->call;
	struct step_draft draft = {
		.step = {.ts = bounded(event->ts)},
		.event = event,
		.task = task_of(plan, event->run, event->tid),
		.end = bounded(event->ts) + bounded(call->dur),
		.duration = NONE,
	};

	if (call->dur >= 0 && !(call->flags & CALL_DUR_IS_BOUND))
		draft.duration = bounded(corrected_time(event));
	return draft;
}

static enum skip plan_call(struct replay_plan *plan, const struct event *event)
{
	struct step_draft draft = draft_of(plan, event);
	enum skip skip = translate_call(&draft);

	if (event->call.row->action == DOES_BIND) {
		/* Otherwise a later call on the socket's name would have it built beforehand. */
		struct node *socket = tree_bind(&plan->tree, &event->call);

		if (socket)
			node_state(socket)->omitted = true;
	}
	if (skip)
		return skip;
	if (!(draft.step.traits & STEP_ASYNC))
		release_held(plan, 0);
	schedule_forget_uses(&plan->schedule);
	skip = find_operands(plan, &draft);
	if (skip)
		return skip;
	if (draft.step.traits & STEP_ASYNC) {
		hold(plan, &draft);
		return SKIP_NONE;
	}
	skip = event->call.error ? apply_failure(plan, &draft) : apply_to_names(plan, &draft);
	if (!skip)
		plan_commit(plan, &draft);
	return skip;
}

static void plan_spawn(struct replay_plan *plan, const struct event *event)
{
	const struct replayed_task *parent = task_of(plan, event->run, event->tid);

	task_of(plan, event->run, event->spawn.tid)->after =
		parent->lane == NONE ? parent->after : plan->schedule.lanes[parent->lane]->last;
}

static void end_task(struct replay_plan *plan, const struct run *run, pid_t tid)
{
	struct replayed_task *task = task_of(plan, run, tid);

	release_held(plan, 0);
	if (task->lane != NONE)
		schedule_leave_lane(&plan->schedule, task->lane);
	HASH_DEL(plan->tasks, task);
	free(task);
}

static int plan_write(struct sink *sink, const struct event *event)
{
	struct replay_plan *plan = container_of(sink, struct replay_plan, sink);

	if (MAX(plan->schedule.step_count, plan->schedule.wait_count) > NO_STEP / 2) {
		plan->failed = true;
		return fail(
			"the trace has too many calls to execute: choose some with --until or -P");
	}
	if (event->type == EVENT_CALL) {
		enum skip skip = plan_call(plan, event);

		plan->recorded.skipped[skip] += skip != SKIP_NONE;
	} else if (event->type == EVENT_SPAWN) {
		plan_spawn(plan, event);
	} else if (event->type == EVENT_EXIT) {
		end_task(plan, event->run, event->tid);
	} else if (event->type == EVENT_EXEC && event->exec.former_tid != event->tid) {
		end_task(plan, event->run, event->exec.former_tid);
	}
	plan->incomplete |= event->type == EVENT_GAP || event->run->flags & RUN_FILTERED ||
			    (event->type == EVENT_END && event->end.children_left_out);
	return 0;
}

static int plan_finish(struct sink *sink)
{
	struct replay_plan *plan = container_of(sink, struct replay_plan, sink);

	release_held(plan, 0);
	return plan->failed ? -1 : 0;
}

void plan_init(struct replay_plan *plan)
{
	*plan = (struct replay_plan){.sink = {.write = plan_write, .finish = plan_finish}};
	tree_init(&plan->tree, &plan_observer);
}

void plan_deinit(struct replay_plan *plan)
{
	HASH_RELEASE(plan->tasks, free);
	operands_deinit(plan);
	tree_state_deinit(&plan->tree);
	tree_deinit(&plan->tree);
	schedule_deinit(&plan->schedule);
	free(plan->held);
}

/* Sums of a trace's sizes are doubles, which cannot wrap around. */
static uint64_t to_bytes(double size)
{
	return (uint64_t)MIN(size, 0x1p63);
}

struct space_needs plan_needs(const struct replay_plan *plan)
{
	struct space_needs needs = {0};
	const struct node *node;
	double bytes = 0;

	LL_FOREACH (plan->tree.nodes, node) {
		if (node->presence != PRESENCE_FOUND || node->merged ||
		    node == plan->tree.root->node)
			continue;
		if (node_builds_as_directory(node)) {
			needs.directories++;
			bytes += BLOCK;
		} else if (S_ISLNK(node->mode)) {
			needs.links++;
		} else {
			needs.files++;
			bytes += node->opened ? ceil((double)node->found_size / BLOCK) * BLOCK : 0;
		}
	}
	needs.bytes = to_bytes(bytes);
	needs.peak_bytes = to_bytes(bytes + plan->peak_growth + (double)plan->peak_made * BLOCK);
	needs.peak_inodes = needs.directories + needs.files + needs.links + plan->peak_made;
	return needs;
}
