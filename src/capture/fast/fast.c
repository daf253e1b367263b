/* Joins the parts of --fast to the stop loop. */
#include "capture/fast/fast.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/fast/available.h"
#include "capture/model/effects.h"
#include "capture/syscall_stops.h"

/* At the fastest, a thread fills its ring in about half a millisecond. */
#define SHORTEST_PERIOD (100 * MICROSECOND)
#define LONGEST_PERIOD (20 * MILLISECOND)

enum { EASY_DRAIN = RING_SIZE / 16 };

static struct fast *fast_of(struct extension *extension)
{
	return container_of(extension, struct fast, extension);
}

/* Drains more often while the rings fill quickly. When they are idle, the tick takes over. */
static void on_drain_timer(struct timer *timer);

static void schedule_drain(struct fast *fast, uint64_t bytes)
{
	if (bytes > EASY_DRAIN)
		fast->drain_period = SHORTEST_PERIOD;
	else if (bytes < EASY_DRAIN / 4)
		fast->drain_period = MAX(2 * fast->drain_period, SHORTEST_PERIOD);
	if (bytes || fast->drain_period < LONGEST_PERIOD)
		timer_set(&fast->tracer->timers, &fast->drain_timer,
			  fast->time + MIN(fast->drain_period, LONGEST_PERIOD), on_drain_timer);
	fast->drain_period = MIN(fast->drain_period, LONGEST_PERIOD);
	fast->tracer->had_stops |= bytes > 0;
}

static void on_drain_timer(struct timer *timer)
{
	struct fast *fast = container_of(timer, struct fast, drain_timer);

	schedule_drain(fast, drain(fast));
}

static bool tick(struct extension *extension)
{
	struct fast *fast = fast_of(extension);
	uint64_t bytes = drain(fast);

	readers_rest(fast);
	if (bytes)
		schedule_drain(fast, bytes);
	return bytes;
}

static bool is_call_stop(int status)
{
	return status >> 16 == PTRACE_EVENT_SECCOMP || WSTOPSIG(status) == (SIGTRAP | 0x80);
}

/* From any stop until a call has been seen through to its end, the thread does not record. */
static void stopped(struct extension *extension, struct task *task, int status)
{
	struct fast *fast = fast_of(extension);
	struct reader *reader = reader_of(task);
	const struct fast_space *space = fast_space_of(task);

	fast->signalled = NULL;
	if (reader)
		reader_wake(fast, reader);
	if (WIFSTOPPED(status) && !is_call_stop(status) && status >> 16 != PTRACE_EVENT_EXEC &&
	    space && space->patches.site_count)
		extract_at_stop(fast, task, status);
	else if (fast->shares)
		drain(fast);
	if (reader) {
		reader->lane->enabled = 0;
		reader->lane->stops++;
		drain_check_empty(reader);
	}
}

static bool signalled(struct extension *extension, struct task *task, const siginfo_t *info)
{
	const struct fast_space *space = fast_space_of(task);

	if (fast_of(extension)->signalled == task)
		return true;
	if (space && space->patches.site_count)
		extract_before_core(fast_of(extension), task, info->si_signo);
	return false;
}

/* A filter of the program's own might forbid the recorder's extra calls. */
static bool may_record(const struct fast *fast, const struct task *task)
{
	return task->reported && !task->own_filter && !task->exiting && !fast->finished &&
	       fast_space_of(task)->state < SPACE_LEAVING;
}

static bool intercept(struct extension *extension, struct task *task)
{
	struct fast *fast = fast_of(extension);
	const struct fast_space *space = fast_space_of(task);
	const struct raw_call *raw = &task->raw;
	bool is_native = space && raw->arch == ARCH_X86_64;

	if ((is_native && space->has_recorder && extract_at_entry(fast, task)) ||
	    withdraw_before_call(fast, task))
		return true;
	if (!is_native || !may_record(fast, task) || space->state != SPACE_OPEN || task->shield)
		return false;
	if (!plans_cover(fast, raw))
		return install_before_thread(fast, task);
	return !task->in_syscall && !task->call && install_consider(fast, task);
}

static enum stop_reason why_stopped(const struct fast *fast, const struct task *task,
				    const struct raw_call *raw)
{
	const struct fast_space *space = fast_space_of(task);
	const struct text *root = task->files.directories->root;

	if (!space || !may_record(fast, task) || (root && root->size > 1) ||
	    (space->state == SPACE_CLOSED && !space->share))
		return STOP_PROCESS;
	if (!plans_cover(fast, raw))
		return STOP_CALL;
	if (install_has_failed(space, raw->ip))
		return STOP_SITE;
	if (space->share && !reader_of(task) && space->share->lanes_used == MAX_LANES)
		return STOP_THREADS;
	return STOP_COLD;
}

static void call_entered(struct extension *extension, struct task *task, struct open_call *call)
{
	struct fast *fast = fast_of(extension);
	const struct fast_space *space = fast_space_of(task);
	bool recognisable = true;

	if (!call->selected)
		return;
	if (task->tracer->options->stacks && space && space->share && plans_cover(fast, &call->raw))
		call->stack = chains_unwind(space->share, task, &recognisable);
	task->tracer->statistics
		.stop_reasons[recognisable ? why_stopped(fast, task, &call->raw) : STOP_JIT]++;
}

/*
 * A recorded call may move the offset before it is read. Such a call has published its
 * entry by then, so the drain that follows shows the overlap.
 */
static void call_returning(struct extension *extension, struct task *task, struct open_call *call,
			   int64_t *result UNUSED)
{
	struct scene scene = task_scene(task);

	if (fast_of(extension)->readers && model_read_ends(&scene, &call->model))
		drain(fast_of(extension));
}

/* A record cannot ask for the directories, and the recorder's links know of no other root. */
static bool knows_directories(struct task *task)
{
	const struct directories *directories = task->files.directories;

	task->view.own_pid(&task->view);
	return directories->cwd && directories->root && directories->root->size == 1;
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	struct fast *fast = fast_of(extension);
	const struct call_event *event = &call->model.event;
	const struct fast_space *space = fast_space_of(task);
	struct share *share = space ? space->share : NULL;
	enum effect effect = effect_of(event->row);
	uint64_t start;

	if (reader_of(task) && (effect == EFFECT_UNSHARE || effect == EFFECT_CLOSE_RANGE) &&
	    share->readers->next_sibling) {
		reader_remove(fast, task);
		lane_point_at(task, RECORDER_BASE);
	}
	if (share && !reader_of(task) && may_record(fast, task) && plans_cover(fast, &call->raw))
		reader_add(fast, task);
	fd_states_after_call(fast, task, event);
	if (!share || !share->readers)
		return;
	if (call_maps_code(event, &start))
		chains_forget(share);
	if (!knows_directories(task)) {
		lanes_disable(share);
	} else if (reader_of(task) && !reader_of(task)->damaged && may_record(fast, task) &&
		   !task->shield && !task->tracer->model.renames_in_flight) {
		reader_of(task)->lane->enabled = LANE_MAGIC;
		if (!fast->drain_timer.prev || fast->drain_period > SHORTEST_PERIOD)
			schedule_drain(fast, EASY_DRAIN + 1);
	}
}

/* What the stop has changed in the model must reach all recorders before the task can act on it. */
static void resuming(struct extension *extension, struct task *task UNUSED)
{
	struct fast *fast = fast_of(extension);
	const struct model *model = &fast->tracer->model;

	if (fast->name_clock == model->name_clock && fast->revision == model->revision)
		return;
	fd_states_review_all(fast);
	for (const struct share *share = fast->shares; share && model->renames_in_flight;
	     share = share->next)
		lanes_disable(share);
}

static void spawned(struct extension *extension, struct task *parent, struct task *child)
{
	const struct fast_space *from = parent ? fast_space_of(parent) : NULL;
	void **slot = &child->process->space->slots[EXTENSION_FAST];

	if (from && !*slot) {
		struct fast_space *space = *slot = NEW(struct fast_space);

		space->has_recorder = from->has_recorder;
		space->state = from->state;
		patches_copy(&space->patches, &from->patches);
	}
	/* A child that is not followed may move any offset that it has inherited. */
	if (child == child->process->threads && (!parent || !child->modelled))
		fd_states_review_all(fast_of(extension));
}

/* It has inherited its parent's %gs. */
static void started(struct extension *extension UNUSED, struct task *task)
{
	const struct fast_space *space = fast_space_of(task);

	if (space ? space->has_recorder : task == task->process->threads)
		lane_point_at(task, RECORDER_BASE);
}

static void executed(struct extension *extension, struct task *task)
{
	/* The old address space lives on if it was a vfork parent's. */
	reader_remove(fast_of(extension), task);
	if (task->reported)
		task->process->space->slots[EXTENSION_FAST] = NEW(struct fast_space);
}

static void task_freed(struct extension *extension, struct task *task)
{
	reader_remove(fast_of(extension), task);
}

static void space_freed(struct extension *extension, struct space *base)
{
	struct fast_space *space = base->slots[EXTENSION_FAST];

	if (!space)
		return;
	/* The thread that has just made an exec is still among them. */
	while (space->share && space->share->readers)
		reader_remove(fast_of(extension), share_task(space->share));
	if (space->share)
		share_free(fast_of(extension), space->share);
	patches_deinit(&space->patches);
	install_forget_counts(space);
	free(space);
}

static void finish(struct extension *extension)
{
	struct fast *fast = fast_of(extension);

	fast->finished = true;
	for (const struct share *share = fast->shares; share; share = share->next)
		lanes_disable(share);
	drain(fast);
}

static void free_fast(struct extension *extension)
{
	free(fast_of(extension));
}

void fast_start(struct tracer *tracer, bool eager)
{
	struct fast *fast = NEW(struct fast);

	fast->extension = (struct extension){
		.stopped = stopped,
		.intercept = intercept,
		.spawned = spawned,
		.started = started,
		.executed = executed,
		.call_entered = call_entered,
		.call_returning = call_returning,
		.call_returned = call_returned,
		.resuming = resuming,
		.signalled = signalled,
		.task_freed = task_freed,
		.space_freed = space_freed,
		.tick = tick,
		.finish = finish,
		.free = free_fast,
	};
	fast->tracer = tracer;
	fast->eager = eager;
	fast->first_cycles = fast->cycles = read_cycles();
	fast->first_time = fast->time = clock_now();
	tracer->extensions[EXTENSION_FAST] = &fast->extension;
	tracer->free_ip = RECORDER_BASE + RECORDER_AFTER_CALL;
	withdraw_add_traps(&tracer->traps);
	plans_make(fast);
}
