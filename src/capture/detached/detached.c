/* Joins the parts to the stop loop. Each hook of the recorder still runs, within ours. */
#include "capture/detached/detached.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/detached/audit.h"
#include "capture/detached/calls.h"
#include "capture/detached/freeze.h"
#include "capture/detached/install.h"
#include "capture/detached/loss.h"
#include "capture/detached/move.h"
#include "capture/detached/phases.h"
#include "capture/detached/serve.h"
#include "capture/detached/spaces.h"
#include "capture/detached/threads.h"
#include "capture/recorder/recorder.h"
#include "capture/stops/shield.h"
#include "capture/stops/syscall_stops.h"

#define RERUN_PATIENCE (2 * SECOND)
/* A transfer can end without us, but then leaves a few instructions behind. */
#define SEQUEL_PATIENCE (500 * MILLISECOND)

static struct detached *engine_of(struct engine *engine)
{
	return container_of(engine, struct detached, engine);
}

static struct detached *engine_around(struct extension *extension)
{
	return detached_of(container_of(extension, struct recorder, extension)->tracer);
}

#define RECORDERS(outer, hook, ...)                                                                \
	(outer)->recorder->engine.hook(&(outer)->recorder->engine, ##__VA_ARGS__)

static bool catch_up(struct engine *base, struct task *task, int status)
{
	struct detached *engine = engine_of(base);
	struct detached_space *space = own_space(task);
	struct detached_task *own = task->detached;
	bool is_call_stop = WIFSTOPPED(status) && WSTOPSIG(status) == SYSCALL_STOP_SIGNAL;
	bool was_at_call = false;
	int64_t result = 0;

	/* A thread that makes an exec takes the id of a leader that may be detached. */
	own->is_detached = own->is_interrupted = false;
	own->place = AT_OTHER_STOP;
	if (WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_EXEC)
		was_at_call = thread_bring_out(task, status, &result);
	if (is_call_stop && own->place == IN_OUR_CODE)
		return true;
	RECORDERS(engine, catch_up, task, status);
	if (WIFSTOPPED(status) && !is_call_stop)
		call_refresh_name(task);
	if (space && WIFSIGNALED(status))
		space->fatal_status = status;
	if (WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_EXEC &&
	    !loss_is_reported(detached_space_of(task)))
		audit_check(task);
	own->audited_at = 0;
	if (reader_of(task) && (own->place != IN_OUR_CODE || status >> 16 == 0))
		mailbox_of(reader_of(task)->lane)->is_detached = false;
	if (was_at_call && !is_call_stop && task->call && status >> 16 != PTRACE_EVENT_EXIT) {
		if (reader_of(task) && task->call->model.event.flags & CALL_NO_STOP)
			model_learn_start(&task->call->model,
					  reader_of(task)->lane->position_before);
		syscall_returned(task, result);
	}
	if (space && WIFSTOPPED(status))
		phase_note_stop(space, task);
	if (!space || own->place != BEFORE_CALL || !freeze_wants(space, task))
		return false;
	/* It goes on to its call's stop, even from a group stop. An interrupt would only hold it
	 * up. */
	own->is_interrupted = true;
	return true;
}

/* Only a tracer hears how they end. */
static void seize_siblings(struct detached_space *space, const struct task *task)
{
	space->ender = task;
	for (struct task *thread = task->process->threads; thread; thread = thread->next)
		thread_seize(thread);
}

static bool take_entry(struct engine *base, struct task *task, struct raw_call *raw)
{
	struct detached_space *space = own_space(task);
	const char *obstacle = space ? call_prepare(engine_of(base), task) : NULL;

	task->detached->owes_call = false;
	task->detached->entries++;
	if (obstacle)
		phase_remove(space, obstacle);
	/* It comes back to this call once the recorder is gone. */
	if (space && space->phase == PROCESS_REMOVING &&
	    (obstacle || (freeze_wants(space, task) && !task->detached->goes_round)) &&
	    !task->shield && !task->call && syscall_put_off(task)) {
		task->in_syscall = false;
		thread_interrupt(task);
		return true;
	}
	if (space && space->control && call_makes_task(raw))
		move_unbind(task);
	if (space && call_may_end_threads(raw)) {
		audit_code(space);
		seize_siblings(space, task);
	}
	return false;
}

static bool detaches(struct engine *base UNUSED, struct task *task, int signal)
{
	struct detached_space *space = own_space(task);

	if (!space)
		return false;
	/* Its exec has failed. The others are detached at their next stop. */
	if (space->ender == task && task->detached->place == AT_CALL_EXIT) {
		space->ender = NULL;
		for (struct task *thread = task->process->threads; thread; thread = thread->next)
			if (thread != task && !thread->in_syscall &&
			    space->phase == PROCESS_RECORDING)
				thread_interrupt(thread);
	}
	if (space->phase == PROCESS_RECORDING && space->control && !space->ender && !signal &&
	    thread_detach(task))
		return true;
	if (move_needs_interrupt(task) ||
	    (freeze_wants(space, task) && task->detached->place != IN_OUR_CODE &&
	     task->detached->place != BEFORE_CALL && !task_is_exiting(task)))
		thread_interrupt(task);
	return false;
}

static bool serve(struct engine *engine)
{
	return serve_requests(engine_of(engine));
}

static bool has_news(struct waiter *waiter)
{
	return serve_has_requests(detached_of(container_of(waiter, struct tracer, loop.waiter)));
}

static enum stop_reason explain_stop(struct engine *engine, struct task *task,
				     struct open_call *call)
{
	enum stop_reason reason = RECORDERS(engine_of(engine), explain_stop, task, call);

	return reason == STOP_PROCESS && detached_space_of(task)->phase < PROCESS_REMOVING
		       ? STOP_COLD
		       : reason;
}

static void call_returning(struct engine *engine, struct task *task, struct open_call *call)
{
	RECORDERS(engine_of(engine), call_returning, task, call);
}

static void resuming(struct engine *engine, struct task *task, int signal)
{
	RECORDERS(engine_of(engine), resuming, task, signal);
}

static bool is_patched(struct engine *engine UNUSED, const struct task *task, uint64_t address)
{
	return patches_within(&detached_space_of(task)->journal.patches, address, 1);
}

static bool flush(struct engine *engine)
{
	return RECORDERS(engine_of(engine), flush);
}

static void finish(struct engine *engine)
{
	RECORDERS(engine_of(engine), finish);
}

static void spawned(struct extension *extension, struct task *parent, struct task *child)
{
	struct detached *engine = engine_around(extension);

	engine->recorders_hooks.spawned(extension, parent, child);
	spaces_note_spawn(parent, child);
}

static void executed(struct extension *extension, struct task *task)
{
	struct detached *engine = engine_around(extension);

	engine->recorders_hooks.executed(extension, task);
	spaces_note_exec(task);
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	struct detached *engine = engine_around(extension);
	struct detached_space *space = detached_space_of(task);
	const struct call_event *event = &call->model.event;
	uint64_t start;

	engine->recorders_hooks.call_returned(extension, task, call);
	if (!call_maps_code(event, &start))
		return;
	space->lacks_writable_code = false;
	if ((space->is_planned || space->is_complete) &&
	    plan_is_outdated(&engine->planner, &space->journal, task->tid, start,
			     event->args[1].value))
		phase_reinstall(space);
}

/* A handler that runs before the wait starts over has to end it. */
static void detaching(struct extension *extension UNUSED, struct task *task)
{
	if (task->detached && task->detached->place == AT_CALL_EXIT &&
	    !shield_holds_registers(task))
		shield_leave_to_kernel(task);
}

/* A child that is not followed stays until it is clean. */
static bool needs(struct extension *extension UNUSED, const struct task *task)
{
	return own_space(task) && own_space(task)->phase == PROCESS_REMOVING;
}

static void task_freed(struct extension *extension, struct task *task)
{
	struct detached_space *space = own_space(task);

	if (reader_of(task))
		*mailbox_of(reader_of(task)->lane) = (struct mailbox){0};
	engine_around(extension)->recorders_hooks.task_freed(extension, task);
	if (space && space->ender == task)
		space->ender = NULL;
	if (space && task->process->threads == task && !task->next)
		space->process = NULL;
	free(TAKE(task->detached));
}

static void space_freed(struct extension *extension, struct space *base)
{
	struct detached *engine = engine_around(extension);

	if (base->detached)
		spaces_remove(TAKE(base->detached));
	engine->recorders_hooks.space_freed(extension, base);
}

static void free_engine(struct extension *extension)
{
	struct detached *engine = engine_around(extension);

	spaces_deinit(engine);
	code_scanner_deinit(&engine->planner.scanner);
	engine->recorders_hooks.free(extension);
	free(engine);
}

void detached_leave(struct tracer *tracer)
{
	struct detached *engine = detached_of(tracer);

	engine->is_leaving = true;
	engine->leaving_began = clock_now();
	for (struct detached_space *space = engine->spaces; space; space = space->next) {
		audit_code(space);
		phase_remove(space, NULL);
	}
}

bool detached_is_leaving(const struct tracer *tracer)
{
	for (const struct detached_space *space = detached_of(tracer)->spaces; space;
	     space = space->next)
		if (space->phase == PROCESS_REMOVING)
			return true;
	/*
	 * Our stop has cut a transfer short, and the shield is to make the rest of it. Or it has
	 * ended a wait, which a signal that came meanwhile has yet to end for the program.
	 */
	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if ((shield_holds_registers(task) || (task->shield && !task->in_syscall)) &&
		    tracer->now - detached_of(tracer)->leaving_began <
			    (shield_can_end_alone(task) ? SEQUEL_PATIENCE : RERUN_PATIENCE))
			return true;
	return tracer->loop.early_stops;
}

void detached_start(struct tracer *tracer, void (*on_lost)(struct session *session, pid_t pid))
{
	struct detached *engine = NEW(struct detached);

	engine->only_removes = !tracer->engine;
	if (engine->only_removes)
		recorder_start(tracer, false);

	struct recorder *recorder = container_of(tracer->engine, struct recorder, engine);
	struct extension *hooks = &recorder->extension;

	engine->engine = (struct engine){
		.catch_up = catch_up,
		.take_entry = take_entry,
		.explain_stop = explain_stop,
		.call_returning = call_returning,
		.resuming = resuming,
		.is_patched = is_patched,
		.flush = flush,
		.finish = finish,
		.detaches = detaches,
		.serve = serve,
	};
	engine->recorder = recorder;
	engine->tracer = tracer;
	engine->on_lost = on_lost;
	engine->recorders_hooks = *hooks;
	*hooks = (struct extension){
		.spawned = spawned,
		.executed = executed,
		.call_returned = call_returned,
		.needs = needs,
		.detaching = detaching,
		.task_freed = task_freed,
		.space_freed = space_freed,
		.free = free_engine,
	};
	wanted_calls_init(engine);
	engine->planner.is_wanted = engine->wanted.is_wanted;
	tracer->engine = &engine->engine;
	tracer->loop.waiter.has_news = has_news;
}
