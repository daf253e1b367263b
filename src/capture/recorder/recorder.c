/* Joins the parts of --fast to the stop loop. */
#include "capture/recorder/recorder.h"

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/recorder/chains.h"
#include "capture/recorder/drain.h"
#include "capture/recorder/extract.h"
#include "capture/recorder/fd_states.h"
#include "capture/recorder/host.h"
#include "capture/recorder/install.h"
#include "capture/recorder/lanes.h"
#include "capture/recorder/leave.h"
#include "capture/recorder/patch.h"
#include "capture/recorder/plans.h"
#include "capture/recorder/share.h"
#include "capture/recorder/withdraw.h"
#include "capture/stops/syscall_stops.h"
#include "model/effects.h"

/* At the fastest, a thread fills its ring in about a millisecond. */
#define SHORTEST_PERIOD (100 * MICROSECOND)
#define FIRST_PERIOD (500 * MICROSECOND) /* after a stop */
#define LONGEST_PERIOD (20 * MILLISECOND)

enum { EASY_DRAIN = RING_SIZE / 4 };

static struct recorder *recorder_of_engine(struct engine *engine)
{
	return container_of(engine, struct recorder, engine);
}

static struct recorder *recorder_of(struct extension *extension)
{
	return container_of(extension, struct recorder, extension);
}

/* Drains more often while the rings fill quickly. When they are idle, the tick takes over. */
static void on_drain_timer(struct timer *timer);

static void schedule_drain(struct recorder *recorder, uint64_t bytes)
{
	if (bytes > EASY_DRAIN)
		recorder->drain_period = SHORTEST_PERIOD;
	else if (bytes < EASY_DRAIN / 3)
		recorder->drain_period = MAX(2 * recorder->drain_period, SHORTEST_PERIOD);
	if (bytes || recorder->drain_period < LONGEST_PERIOD)
		timer_set(&recorder->tracer->timers, &recorder->drain_timer,
			  recorder->time + MIN(recorder->drain_period, LONGEST_PERIOD),
			  on_drain_timer);
	recorder->drain_period = MIN(recorder->drain_period, LONGEST_PERIOD);
	if (bytes)
		tracer_note_events(recorder->tracer);
}

static void on_drain_timer(struct timer *timer)
{
	struct recorder *recorder = container_of(timer, struct recorder, drain_timer);

	schedule_drain(recorder, drain(recorder));
}

static bool flush(struct engine *engine)
{
	struct recorder *recorder = recorder_of_engine(engine);
	uint64_t bytes = drain(recorder);

	readers_rest(recorder);
	if (bytes)
		schedule_drain(recorder, bytes);
	return bytes;
}

static bool is_call_stop(int status)
{
	return status >> 16 == PTRACE_EVENT_SECCOMP || WSTOPSIG(status) == SYSCALL_STOP_SIGNAL;
}

/* From any stop until the thread is between calls again, it does not record. */
static bool catch_up(struct engine *engine, struct task *task, int status)
{
	struct recorder *recorder = recorder_of_engine(engine);
	struct lane_reader *reader = reader_of(task);
	const struct recorder_space *space = recorder_space_of(task);
	bool hides_signal = false;

	if (reader)
		reader_wake(recorder, reader);
	if (WIFSTOPPED(status) && !is_call_stop(status) && status >> 16 != PTRACE_EVENT_EXEC &&
	    space && space->patches.site_count)
		hides_signal = extract_at_stop(recorder, task, status);
	else if (recorder->shares)
		drain(recorder);
	if (reader) {
		reader->lane->enabled = 0;
		reader->lane->blocks_read = 0;
		drain_check_empty(reader);
	}
	return hides_signal;
}

static bool signalled(struct extension *extension, struct task *task, const siginfo_t *info)
{
	const struct recorder_space *space = recorder_space_of(task);

	if (space && space->patches.site_count)
		extract_before_core(recorder_of(extension), task, info->si_signo);
	return false;
}

/* A filter of the program's own might forbid the recorder's extra calls. */
static bool may_record(const struct recorder *recorder, const struct task *task)
{
	return task_is_reported(task) && !task->own_filter && !task_is_exiting(task) &&
	       !recorder->finished && recorder_space_of(task)->state < SPACE_LEAVING;
}

static void give_lane(struct recorder *recorder, struct task *task, const struct share *share)
{
	if (reader_of(task) || !may_record(recorder, task))
		return;
	reader_add(recorder, task);
	if (reader_of(task) && !share->readers->next_sibling)
		fd_states_inherit(recorder, task);
}

static bool take_entry(struct engine *engine, struct task *task, struct raw_call *raw)
{
	struct recorder *recorder = recorder_of_engine(engine);
	const struct recorder_space *space = recorder_space_of(task);
	bool is_native = space && raw->arch == ARCH_NATIVE;

	if ((is_native && space->has_recorder && extract_at_entry(recorder, task, raw)) ||
	    withdraw_before_call(recorder, task))
		return true;
	if (!is_native || !may_record(recorder, task) || space->state != SPACE_OPEN || task->shield)
		return false;
	plans_learn(recorder, raw);
	if (!plans_cover(recorder, raw))
		return install_before_thread(recorder, task);

	uint64_t ip = raw->ip;

	if (task->in_syscall || task->call || !install_consider(recorder, task))
		return false;
	/* The call starts over, and can be recorded then. */
	if (space->share) {
		give_lane(recorder, task, space->share);
		chains_foresee(task, ip);
	}
	return true;
}

static enum stop_reason why_stopped(const struct recorder *recorder, const struct task *task,
				    const struct raw_call *raw)
{
	const struct recorder_space *space = recorder_space_of(task);
	const struct text *root = task->files.directories->root;

	if (recorder->lacks_decoder)
		return STOP_MACHINE;
	if (!space || !may_record(recorder, task) || (root && root->size > 1) ||
	    (space->state == SPACE_CLOSED && !space->share))
		return STOP_PROCESS;
	if (!plans_cover(recorder, raw))
		return STOP_CALL;
	if (install_has_failed(space, raw->ip))
		return STOP_SITE;
	if (space->share && !reader_of(task) && space->share->lanes_used == recorder->lane_limit)
		return STOP_THREADS;
	return STOP_COLD;
}

static enum stop_reason explain_stop(struct engine *engine, struct task *task,
				     struct open_call *call)
{
	struct recorder *recorder = recorder_of_engine(engine);
	const struct recorder_space *space = recorder_space_of(task);
	bool recognisable = true;

	if (task->tracer->options->stacks && space && space->share &&
	    plans_cover(recorder, &call->raw))
		call->stack = chains_unwind(space->share, task, &recognisable);
	return recognisable ? why_stopped(recorder, task, &call->raw) : STOP_JIT;
}

/*
 * A recorded call may move the offset before it is read. Such a call has published its
 * entry by then, so the drain that follows shows the overlap.
 */
static void call_returning(struct engine *engine, struct task *task, struct open_call *call)
{
	struct model_context context = task_context(task);

	if (recorder_of_engine(engine)->readers && model_read_ends(&context, &call->model))
		drain(recorder_of_engine(engine));
}

/* A record cannot ask for the directories, and the recorder's links know of no other root. */
static bool knows_directories(struct task *task)
{
	const struct directories *directories = task->files.directories;

	task->view.own_pid(&task->view);
	return directories->cwd && directories->root && directories->root->size == 1;
}

static void enable_lane(struct recorder *recorder, struct task *task, struct share *share)
{
	plans_publish(recorder, share);
	if (!knows_directories(task)) {
		lanes_disable(share);
	} else if (reader_of(task) && !reader_of(task)->damaged && may_record(recorder, task) &&
		   !task->shield && !task->tracer->pipeline.model.renames_in_flight) {
		reader_of(task)->lane->enabled = LANE_MAGIC;
		if (!recorder->drain_timer.prev || recorder->drain_period > FIRST_PERIOD) {
			recorder->drain_period = FIRST_PERIOD;
			schedule_drain(recorder, EASY_DRAIN);
		}
	}
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	struct recorder *recorder = recorder_of(extension);
	const struct call_event *event = &call->model.event;
	const struct recorder_space *space = recorder_space_of(task);
	struct share *share = space ? space->share : NULL;
	enum effect effect = effect_of(event->row);
	uint64_t start;

	if (share && reader_of(task) &&
	    (effect == EFFECT_UNSHARE || effect == EFFECT_CLOSE_RANGE) &&
	    share->readers->next_sibling) {
		reader_remove(recorder, task);
		host_bind_nothing(task);
	}
	if (share && plans_cover(recorder, &call->raw))
		give_lane(recorder, task, share);
	fd_states_after_call(recorder, task, event);
	if (!share || !share->readers)
		return;
	if (call_maps_code(event, &start))
		chains_note_code(share, start, event->args[1].value);
	enable_lane(recorder, task, share);
}

/* Whether the thread is leaving a stop that was not at the end of a call, such as a signal's. */
static bool may_record_again(const struct recorder *recorder, const struct task *task)
{
	return task->tracer->has_filter && reader_of(task) && !reader_of(task)->lane->enabled &&
	       !task_wants_call_stops(task) && may_record(recorder, task);
}

/* What the stop has changed in the model must reach all recorders before the task can act on it. */
static void resuming(struct engine *engine, struct task *task, int signal)
{
	struct recorder *recorder = recorder_of_engine(engine);
	const struct model *model = &recorder->tracer->pipeline.model;

	leave_resuming(task, signal);
	if (may_record_again(recorder, task))
		enable_lane(recorder, task, reader_of(task)->share);
	if (recorder->name_clock == model->name_clock && recorder->revision == model->revision)
		return;
	fd_states_follow_model(recorder);
	for (const struct share *share = recorder->shares; share && model->renames_in_flight;
	     share = share->next)
		lanes_disable(share);
}

static bool is_patched(struct engine *engine UNUSED, const struct task *task, uint64_t address)
{
	const struct recorder_space *space = recorder_space_of(task);

	return space && patches_within(&space->patches, address, 1);
}

static void spawned(struct extension *extension, struct task *parent, struct task *child)
{
	const struct recorder_space *from = parent ? recorder_space_of(parent) : NULL;
	void **slot = &child->process->space->slots[EXTENSION_RECORDER];

	if (from && !*slot) {
		struct recorder_space *space = *slot = NEW(struct recorder_space);

		space->has_recorder = from->has_recorder;
		space->state = from->state;
		patches_copy(&space->patches, &from->patches);
	}
	/* A child that is not followed may move any offset that it has inherited. */
	if (child == child->process->threads && (!parent || !task_is_modelled(child)))
		fd_states_review_all(recorder_of(extension));
}

/* It may have inherited the way to its parent's lane. */
static void started(struct extension *extension UNUSED, struct task *task)
{
	const struct recorder_space *space = recorder_space_of(task);

	if (space ? space->has_recorder : task == task->process->threads)
		host_bind_nothing(task);
}

static void executed(struct extension *extension, struct task *task)
{
	struct recorder *recorder = recorder_of(extension);

	/* The old address space lives on if it was a vfork parent's. */
	reader_remove(recorder, task);
	if (!task_is_reported(task))
		return;

	struct recorder_space *space = NEW(struct recorder_space);

	task->process->space->slots[EXTENSION_RECORDER] = space;
	if (recorder->has_executed && task->comm)
		recall_start(&space->recall, &recorder->programs, task->comm->data);
	recorder->has_executed = true;
}

static void task_freed(struct extension *extension, struct task *task)
{
	reader_remove(recorder_of(extension), task);
}

static void space_freed(struct extension *extension, struct space *base)
{
	struct recorder_space *space = base->slots[EXTENSION_RECORDER];

	if (!space)
		return;
	/* The thread that has just made an exec is still among them. */
	while (space->share && space->share->readers)
		reader_remove(recorder_of(extension), share_task(space->share));
	if (space->share)
		share_free(recorder_of(extension), space->share);
	patches_deinit(&space->patches);
	install_forget_counts(space);
	recall_deinit(&space->recall);
	free(space);
}

static void finish(struct engine *engine)
{
	struct recorder *recorder = recorder_of_engine(engine);

	recorder->finished = true;
	for (const struct share *share = recorder->shares; share; share = share->next)
		lanes_disable(share);
	drain(recorder);
}

static void free_recorder(struct extension *extension)
{
	name_index_deinit(&recorder_of(extension)->names);
	experience_free(&recorder_of(extension)->programs);
	patch_forget_code();
	free(recorder_of(extension));
}

/* Some sandboxes deny this call, and ptrace reads only a task that is stopped. */
static bool can_read_running_tasks(void)
{
	char byte = 0;
	struct iovec place = {&byte, 1};

	return process_vm_readv(getpid(), &place, 1, &place, 1, 0) == 1;
}

void recorder_start(struct tracer *tracer, bool eager)
{
	struct recorder *recorder = NEW(struct recorder);

	recorder->engine = (struct engine){
		.free_ip = RECORDER_BASE + RECORDER_AFTER_CALL,
		.catch_up = catch_up,
		.take_entry = take_entry,
		.explain_stop = explain_stop,
		.call_returning = call_returning,
		.resuming = resuming,
		.is_patched = is_patched,
		.flush = flush,
		.finish = finish,
	};
	recorder->extension = (struct extension){
		.spawned = spawned,
		.started = started,
		.executed = executed,
		.call_returned = call_returned,
		.signalled = signalled,
		.task_freed = task_freed,
		.space_freed = space_freed,
		.free = free_recorder,
	};
	recorder->tracer = tracer;
	recorder->eager = eager;
	recorder->reads_running_tasks = can_read_running_tasks();
	recorder->lane_limit = share_lane_limit();
	recorder->first_cycles = recorder->cycles = read_cycles();
	recorder->first_time = recorder->time = clock_now();
	tracer->extensions[EXTENSION_RECORDER] = &recorder->extension;
	tracer->engine = &recorder->engine;
	withdraw_add_traps(&tracer->traps);
}
