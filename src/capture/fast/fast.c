/* Joins the parts of --fast to the stop loop. */
#include "capture/fast/fast.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/fast/available.h"
#include "capture/model/effects.h"
#include "capture/syscall_stops.h"

/* At the fastest, a thread fills its ring in about half a millisecond. */
#define SHORTEST_PERIOD (100 * MICROSECOND)
#define LONGEST_PERIOD (20 * MILLISECOND)

enum { EASY_DRAIN = RING_SIZE / 16, PAGE = 4096 };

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

	fast->faulted = NULL;
	/* Renames and mounts stop in every task, also in those whose calls we do not follow. */
	for (const struct share *share = fast->shares; share; share = share->next)
		__atomic_add_fetch(&share->region->name_epoch, 1, __ATOMIC_RELAXED);
	if (WIFSTOPPED(status) && !is_call_stop(status) && status >> 16 != PTRACE_EVENT_EXEC &&
	    space && space->patches.site_count)
		extract_at_stop(fast, task, status);
	else if (fast->readers)
		drain(fast);
	if (reader) {
		reader->lane->enabled = 0;
		drain_check_empty(reader);
	}
}

static bool signalled(struct extension *extension, struct task *task, const siginfo_t *info UNUSED)
{
	return fast_of(extension)->faulted == task;
}

/* A filter of the program's own might forbid the recorder's extra calls. */
static bool may_record(const struct fast *fast, const struct task *task)
{
	return task->reported && !task->own_filter && !task->exiting && !fast->finished;
}

static bool intercept(struct extension *extension, struct task *task)
{
	struct fast *fast = fast_of(extension);
	const struct fast_space *space = fast_space_of(task);
	const struct raw_call *raw = &task->raw;

	if (!space || raw->arch != ARCH_X86_64)
		return false;
	if (space->has_recorder && extract_at_entry(fast, task))
		return true;

	const struct call *row = call_by_number(raw->arch, raw->number);

	if (row && (row->id == CALL_mprotect || row->id == CALL_pkey_mprotect) &&
	    raw->args[2] & PROT_WRITE)
		install_withdraw(task, raw->args[0], roundup(raw->args[1], PAGE));
	return may_record(fast, task) && !space->given_up && !task->in_syscall && !task->call &&
	       !task->shield && plans_cover(fast, raw) && install_consider(fast, task);
}

static void call_entered(struct extension *extension, struct task *task, struct open_call *call)
{
	const struct fast_space *space = fast_space_of(task);

	if (call->selected && task->tracer->options->stacks && space && space->share &&
	    plans_cover(fast_of(extension), &call->raw))
		call->stack = chains_unwind(space->share, task);
}

/* A record cannot ask for the directories, and the recorder's links know of no other root. */
static bool knows_directories(struct task *task)
{
	const struct directories *directories = task->files.directories;
	struct scene scene = task_scene(task);

	task->view.own_pid(&task->view);
	return (directories->cwd || model_find(&scene, AT_FDCWD)) && directories->root &&
	       directories->root->size == 1;
}

static void disable_share(const struct share *share)
{
	for (size_t i = 0; i < LANE_COUNT; i++)
		if (share->readers[i])
			share->readers[i]->lane->enabled = 0;
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	struct fast *fast = fast_of(extension);
	const struct call_event *event = &call->model.event;
	const struct fast_space *space = fast_space_of(task);
	struct share *share = space ? space->share : NULL;
	enum effect effect = effect_of(event->row);
	uint64_t start;

	if (share && (effect == EFFECT_UNSHARE || effect == EFFECT_CLOSE_RANGE)) {
		reader_remove(fast, task);
		lane_reset(task);
	}
	if (share && !reader_of(task) && may_record(fast, task) && plans_cover(fast, &call->raw))
		reader_add(fast, task);
	fd_states_after_call(fast, task, event);
	if (!share)
		return;
	if (call_maps_code(event, &start))
		chains_forget(share);
	if (!knows_directories(task)) {
		disable_share(share);
	} else if (reader_of(task) && !reader_of(task)->damaged && may_record(fast, task) &&
		   !task->shield) {
		reader_of(task)->lane->enabled = LANE_MAGIC;
		if (!fast->drain_timer.prev || fast->drain_period > SHORTEST_PERIOD)
			schedule_drain(fast, EASY_DRAIN + 1);
	}
}

static void spawned(struct extension *extension, struct task *parent, struct task *child)
{
	const struct fast_space *from = parent ? fast_space_of(parent) : NULL;
	void **slot = &child->process->space->slots[EXTENSION_FAST];

	if (from && !*slot) {
		struct fast_space *space = *slot = NEW(struct fast_space);

		space->has_recorder = from->has_recorder;
		space->had_share = from->had_share;
		space->given_up = from->given_up;
		patches_copy(&space->patches, &from->patches);
	}
	if (child == child->process->threads)
		fd_states_tighten(fast_of(extension));
}

/* It has inherited its parent's %gs. */
static void started(struct extension *extension UNUSED, struct task *task)
{
	if (fast_space_of(task) || task == task->process->threads)
		lane_reset(task);
}

static void executed(struct extension *extension, struct task *task)
{
	struct registers registers;

	/* The old address space lives on if it was a vfork parent's. */
	reader_remove(fast_of(extension), task);
	if (!task->reported || !syscall_get_registers(task, &registers) ||
	    registers.arch != ARCH_X86_64)
		return;
	task->process->space->slots[EXTENSION_FAST] = NEW(struct fast_space);
	/* Now, so that every thread that will ever meet a stub has a valid %gs. */
	lane_reset(task);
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
	while (space->share && space->share->reader_count)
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
		disable_share(share);
	drain(fast);
}

static void free_fast(struct extension *extension)
{
	free(fast_of(extension));
}

void fast_start(struct tracer *tracer, bool eager)
{
	struct fast *fast = NEW(struct fast);
	const struct trap_condition writable = {2, PROT_WRITE, PROT_WRITE};

	fast->extension = (struct extension){
		.stopped = stopped,
		.intercept = intercept,
		.spawned = spawned,
		.started = started,
		.executed = executed,
		.call_entered = call_entered,
		.call_returned = call_returned,
		.signalled = signalled,
		.task_freed = task_freed,
		.space_freed = space_freed,
		.tick = tick,
		.finish = finish,
		.free = free_fast,
	};
	fast->tracer = tracer;
	fast->eager = eager;
	fast->cycles = read_cycles();
	fast->time = clock_now();
	tracer->extensions[EXTENSION_FAST] = &fast->extension;
	tracer->free_ip = RECORDER_BASE + RECORDER_AFTER_CALL;
	/* A program that is about to rewrite its code must find it as it was. */
	traps_add_if(&tracer->traps, CALL_mprotect, writable);
	traps_add_if(&tracer->traps, CALL_pkey_mprotect, writable);
	plans_make(fast);
}
